"""The last word before a fix: the fleet confirms that it has just read the case, and that the fix is still wanted.

A probe, a queue for a slot or a frozen process can take any time, and a technician may take the case meanwhile. So a
repair that is ready waits here, and its caller is shown a ticket. The ticket carries this process's own monotonic
time, so a clearance that was delayed on its way is seen to be stale, whatever any wall clock says.
"""

import asyncio
import secrets
import time
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from shared.errors import UnavailableError
from shared.gateway.schemas import Clearance, Ticket

PATIENCE_SECONDS = 30
"""Longer than a run needs to go on in another worker. Other cases of the target wait meanwhile."""
LEAST_SECONDS_LEFT = 0.3
"""A clearance must leave time to put the fix on the disk, for an approval is spent by then."""


def check_fresh(clearance: Clearance) -> None:
    if _seconds_left(clearance) <= 0:
        raise UnavailableError("the read of the case grew stale before the fix could start")


def _seconds_left(clearance: Clearance) -> float:
    return clearance.ticket.issued + clearance.seconds - time.monotonic()


@dataclass
class _Waiting:
    target: str
    remember_seconds: float
    answer: asyncio.Future[Clearance | None] = field(default_factory=asyncio.Future)


class Clearances:
    def __init__(self) -> None:
        self.boot = secrets.token_hex(8)
        """Names this process, among all that may answer at the gateway's address."""
        self._waiting: dict[str, _Waiting] = {}
        self._ready: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()

    async def wait(self, key: str, target: str, remember_seconds: float) -> Clearance:
        """Raises UnavailableError if none comes. Nothing has been changed then, so the key is free again."""
        waiting = self._waiting[key] = _Waiting(target, remember_seconds)
        ready = self.ready(key)
        ready.set()
        try:
            await asyncio.wait([waiting.answer], timeout=PATIENCE_SECONDS)
        finally:
            del self._waiting[key]
            ready.clear()
        clearance = waiting.answer.result() if waiting.answer.done() else None
        if clearance is None:
            raise UnavailableError("the fleet did not clear the fix to start")
        return clearance

    def unasked(self, target: str) -> Clearance:
        """For a fix that no case asks for, and that no worker can therefore clear."""
        ticket = Ticket(boot=self.boot, issued=time.monotonic(), target=target, remember_seconds=0)
        return Clearance(ticket=ticket, seconds=PATIENCE_SECONDS)

    def ready(self, key: str) -> asyncio.Event:
        """Set while this repair waits, so that a long poll can answer at once."""
        return self._ready.setdefault(key, asyncio.Event())

    def ticket(self, key: str) -> Ticket | None:
        waiting = self._unanswered(key)
        if waiting is None:
            return None
        return Ticket(
            boot=self.boot, issued=time.monotonic(), target=waiting.target, remember_seconds=waiting.remember_seconds
        )

    def grant(self, key: str, clearance: Clearance) -> bool:
        """False if this clearance starts nothing: it is stale, another process's, or nothing waits for it."""
        waiting = self._unanswered(key)
        if waiting is None or clearance.ticket.boot != self.boot or _seconds_left(clearance) < LEAST_SECONDS_LEFT:
            return False
        self._answer(key, waiting, clearance)
        return True

    def withdraw(self, key: str) -> None:
        if waiting := self._unanswered(key):
            self._answer(key, waiting, None)

    def _unanswered(self, key: str) -> _Waiting | None:
        waiting = self._waiting.get(key)
        return waiting if waiting and not waiting.answer.done() else None

    def _answer(self, key: str, waiting: _Waiting, clearance: Clearance | None) -> None:
        self.ready(key).clear()
        waiting.answer.set_result(clearance)
