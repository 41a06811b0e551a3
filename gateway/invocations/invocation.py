"""One execution of a request's work, and what it has done so far."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from enum import Enum, auto

from gateway.invocations.results import Termination, WorkReport
from gateway.storage.idempotency import IdempotencyRecord
from gateway.storage.journal import Journal
from shared.errors import UnavailableError

SHUTTING_DOWN = "the gateway is shutting down"


class Effects(Enum):
    """What the invocation would have to answer for if it ended now."""

    NONE = auto()
    """Nothing, so its key may run again."""
    KNOWN = auto()
    """It has changed something, and the journal says how each change ended."""
    IN_DOUBT = auto()
    """A change may have happened in whole, in part or not at all. Only a person can find out."""


@dataclass
class Shutdown:
    """Whether the gateway has been told to stop. It starts nothing new from then on."""

    begun: bool = False

    def refuse_if_begun(self) -> None:
        if self.begun:
            raise UnavailableError(SHUTTING_DOWN)


@dataclass(eq=False)
class Invocation:
    record: IdempotencyRecord
    journal: Journal
    shutdown: Shutdown
    report: WorkReport = field(default_factory=lambda: WorkReport())
    """The work fills this in as it goes, so that an interrupted invocation still reports what it did."""
    effects: Effects = Effects.NONE
    unattended: bool = False
    """Its sender was told 202 and never asks for the result."""
    cancelled: str | None = None
    deadline: asyncio.Timeout | None = None

    @property
    def can_start_over(self) -> bool:
        """A shutdown cut it off before any change, and nobody will send it again: the next gateway takes it up."""
        return self.unattended and bool(self.cancelled) and self.effects is Effects.NONE

    def cancel(self, why: str) -> None:
        self.cancelled = self.cancelled or why
        if self.deadline and not self.deadline.expired():
            self.deadline.reschedule(0)


Work = Callable[[Invocation], Awaitable[Termination]]
