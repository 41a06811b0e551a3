"""A run's desk writes: the one that may be on its way, those that were accepted, and what refusals have taught it."""

from collections.abc import Iterable
from typing import Any

from shared.frozen_model import FrozenModel
from shared.run.part import Part
from shared.run.writes import Operation, WireWrite
from shared.traits import Correction


class Pending(FrozenModel):
    """The exact request that may already be with the desk."""

    operation: Operation
    body: dict[str, Any]
    at: float
    failed: int = 0
    landed: bool = False
    """The desk knows this request, so sending it again only fetches its answer."""

    @property
    def request_id(self) -> str:
        return str(self.body["request_id"])


class Outbox(Part):
    pending: Pending | None = None
    written: list[WireWrite] = []
    said: list[str] = []
    """A digest of each note written, so that a plan made anew does not repeat one."""
    refusals: int = 0
    corrections: list[Correction] = []
    """What this run does differently since the desk refused one of its writes."""
    rewrote_notes: bool = False
    """The diagnosis and solution were written a second time, because the desk would not resolve on the first."""

    @property
    def is_claiming(self) -> bool:
        return self.pending is not None and self.pending.operation == "claim"

    def hold(self, pending: Pending) -> None:
        self.pending = pending

    def note_landed(self) -> None:
        if self.pending:
            self.pending = self.pending.model_copy(update={"landed": True})

    def note_failed_tries(self, failed: int) -> None:
        if self.pending:
            self.pending = self.pending.model_copy(update={"failed": failed})

    def accept(self, pending: Pending) -> None:
        self.written.append(WireWrite(operation=pending.operation, fields=pending.body))
        self.pending = None

    def refuse(self) -> None:
        """Whatever is sent next is a new request."""
        self.pending = None
        self.refusals += 1

    def drop_pending(self) -> None:
        self.pending = None

    def note_said(self, digests: Iterable[str]) -> None:
        self.said += [each for each in digests if each not in self.said]

    def adopt(self, corrections: Iterable[Correction]) -> list[Correction]:
        """Keep and return those that the run has not tried yet."""
        tried = {(each.topic, each.value) for each in self.corrections}
        fresh = [each for each in corrections if (each.topic, each.value) not in tried]
        self.corrections += fresh
        return fresh

    def note_rewriting(self) -> None:
        self.rewrote_notes = True
