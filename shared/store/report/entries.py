"""The ledger's entries. They are kept for years, so each holds only what a figure needs."""

from typing import Literal

from shared.case import Ending
from shared.frozen_model import FrozenModel
from shared.gateway.approval_waits import ApprovalOutcome


class LedgerEntry(FrozenModel):
    format: Literal[1] = 1
    name: str
    """A case's number, or an approval's id."""
    at: float
    """This gives the entry its month, and never changes."""


class Handling(LedgerEntry):
    """All the live runs of one case, dated by the first."""

    ending: Ending
    """Of the latest."""
    runbook: str = ""
    had_technician: bool = False
    routed: int | None = None
    """The group that the fleet was sure of, and handed the case to."""
    subject: str = ""
    """Only of a case that no runbook fits. It is untrusted."""
    usd: float = 0.0
    model_calls: int = 0
    requests: int = 0


class Resolution(LedgerEntry):
    """The first time that the fleet resolved a case."""

    runbook: str
    had_technician: bool = False


class Reopening(LedgerEntry):
    """A case that the fleet had resolved was seen open again."""


class Closing(LedgerEntry):
    """A case as the desk first listed it resolved or closed, whoever did that. The date is the desk's."""

    seconds: float | None = None
    """Since it was filed."""
    group: int | None = None


class Asking(LedgerEntry):
    """An approval that the gateway asked for."""

    outcome: ApprovalOutcome
    seconds: float | None = None


class Reading(FrozenModel):
    """How far the ledger has read one source: a listing of the desk, or the gateway's approvals."""

    format: Literal[1] = 1
    complete_at: float | None = None
    """The ledger has all that the source held at this time."""
    through: float | None = None
    """The newest of the desk's dates that the last whole pass met."""
    # The pass that is under way.
    next_page: int = 1
    started: float | None = None
    newest: float | None = None
