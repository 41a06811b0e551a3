"""A run's requests to the gateway, the fixes that it has started, and how fresh its proof is."""

import math
from typing import Literal
from uuid import UUID

from shared.frozen_model import FrozenModel
from shared.gateway.schemas import HELD_PROBES, RepairRequest, RepairResult, Ticket
from shared.run.part import Part


class RepairCall(Part):
    """One request to the gateway, which is asked again under the same key until it has a result."""

    key: UUID
    request: RepairRequest
    running_since: float
    """When it was first asked, or when its fix was last cleared."""
    heard: float
    """When the gateway last answered."""
    probed: float | None
    """The last probe ended no earlier than this. None if nobody knows."""
    cleared: Ticket | None = None
    """The ticket on which the fix was told to start, and may have."""
    clearances: int = 0

    def note_answer(self, now: float, *, running: bool) -> None:
        self.heard = now
        if running:
            self.probed = now

    def forget_age(self) -> None:
        self.probed = None

    def clear(self, ticket: Ticket, now: float) -> None:
        self.cleared, self.running_since = ticket, now
        self.clearances += 1

    def take_back_clearance(self, earlier: Ticket | None = None) -> None:
        """The last clearance started nothing. An `earlier` one may have."""
        self.cleared = earlier


FixStatus = Literal["ran", "failed", "unknown"]


class StartedFix(FrozenModel):
    calls: list[str]
    status: FixStatus
    is_request: bool = False


class BeforeFix(FrozenModel):
    """The case as it is known to have been before a fix. Whatever came later may dispute that fix."""

    comments: int
    content: str
    """A digest of its text and the names of its attachments."""


class Repairs(Part):
    call: RepairCall | None = None
    result: RepairResult | None = None
    fixes: dict[str, StartedFix] = {}
    """By invocation. Each must be written on the case."""
    before_fix: BeforeFix | None = None
    proved_at: float | None = None
    """When a probe last saw health. None if nobody knows, or the case has changed since."""
    recheck: RepairCall | None = None
    rechecks: int = 0
    relapse: RepairResult | None = None
    """A probe after the proof that did not see health."""

    @property
    def is_settled(self) -> bool:
        """The repair that the present verdict asks for has its result."""
        return self.call is not None and self.result is not None

    @property
    def has_short_proof(self) -> bool:
        """The first release took one healthy probe for proof, and a repair that it began may still end so."""
        call, result = self.call, self.result
        if call is None or call.probed is not None or result is None or self.relapse:
            return False
        lengthened = result.model_copy(update={"steps": result.steps + result.steps[-1:] * HELD_PROBES})
        return lengthened.is_proof and not result.is_proof

    def lengthen_proof(self, probe: RepairResult) -> None:
        if self.result and probe.outcome == "healthy":
            self.result = self.result.model_copy(update={"steps": self.result.steps + probe.steps})

    def proof_age(self, now: float) -> float:
        return math.inf if self.proved_at is None else now - self.proved_at

    def begin(self, call: RepairCall) -> None:
        self.call, self.result = call, None

    def retarget(self) -> None:
        """The verdict has changed, so the last call does not answer it."""
        self.call = None

    def settle(self, result: RepairResult) -> None:
        self.result, self.relapse = result, None
        self.proved_at = self.call.probed if self.call else None

    def note_fix(self, invocation: str, fix: StartedFix) -> None:
        self.fixes[invocation] = fix

    def forget_fix(self, invocation: str) -> None:
        self.fixes.pop(invocation, None)

    def note_before_fix(self, before: BeforeFix | None) -> None:
        """The earliest stands."""
        self.before_fix = self.before_fix or before

    def doubt_proof(self) -> None:
        self.proved_at, self.recheck = None, None

    def begin_recheck(self, call: RepairCall) -> None:
        self.recheck = call

    def drop_recheck(self) -> None:
        self.recheck = None

    def settle_recheck(self, call: RepairCall, result: RepairResult) -> None:
        self.recheck = None
        self.rechecks += 1
        if result.outcome == "healthy":
            self.proved_at = call.probed
        else:
            self.relapse = result
