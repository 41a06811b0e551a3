"""What is being repaired, what was last done to it, and what follows from that for the next case."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Literal
from weakref import WeakValueDictionary

from gateway.approvals import plan_of
from gateway.calls import Call
from gateway.canonical import digest
from gateway.store import Store
from shared.repair import RepairResult
from shared.runbook import Runbook

PROOF_SECONDS = 1800


@dataclass(frozen=True)
class Target:
    """Two runbooks act on the same thing if they render the same probe, or the same fix."""

    probe: str
    fix: str
    reading: str
    """The probe with its patterns: a proof holds only for the fault that was looked for."""

    @classmethod
    def of(cls, runbook: Runbook, probe: Call, fixes: Sequence[Call]) -> "Target":
        looked = digest(["probe", probe.name, probe.args])
        patterns = [runbook.probe.faulty.pattern, runbook.probe.healthy.pattern]
        return cls(looked, digest([(fix.name, fix.args) for fix in fixes]), digest([looked, *patterns]))


@dataclass(frozen=True)
class Attempt:
    """A fix that was started."""

    invocation: str
    case: str
    reading: str
    state: Literal["started", "proved", "failed", "unknown", "cleared"]
    ended: float
    result: RepairResult

    @property
    def is_unknown(self) -> bool:
        return self.state in ("started", "unknown")

    def proves(self, target: Target, *, reopened: float) -> bool:
        """A case that a person has reopened since cannot be closed on the same proof again."""
        return self.state == "proved" and self.reading == target.reading and reopened <= self.ended

    def bars(self, now: float, cooldown: float, *, overridden: float, approved: float) -> bool:
        """An operator's word lifts the bar only if it was given after this attempt ended."""
        if self.state == "cleared" or overridden > self.ended:
            return False
        if self.is_unknown:
            return True
        return now < self.ended + cooldown and approved <= self.ended

    def concerns(self, case: str, first_seen: float, now: float) -> bool:
        """Whether the case reported the outage that this attempt was made on, and not a later one."""
        if case == self.case and now - self.ended <= PROOF_SECONDS:
            return True
        return 0 <= self.ended - first_seen <= PROOF_SECONDS


class Targets:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def held(self, target: Target) -> AsyncIterator[None]:
        """Always the probe's lock before the fix's, so two repairs cannot wait for each other."""
        async with AsyncExitStack() as locks:
            for name in (target.probe, target.fix):
                await locks.enter_async_context(self._locks.setdefault(name, asyncio.Lock()))
            yield

    def last_attempt(self, target: Target) -> Attempt | None:
        row = self._store.one(
            "SELECT invocation, case_number, reading, state, coalesce(ended, started), result FROM repairs"
            " WHERE probe = ? OR fix = ? ORDER BY state IN ('started', 'unknown') DESC, rowid DESC LIMIT 1",
            *(target.probe, target.fix),
        )
        return (
            Attempt(row[0], row[1], row[2], row[3], row[4], RepairResult.model_validate_json(row[5])) if row else None
        )

    def begin(
        self, key: str, case: str, runbook: str, target: Target, fixes: Sequence[Call], so_far: RepairResult
    ) -> int:
        row = self._store.run(
            "INSERT INTO repairs VALUES (?, ?, ?, ?, ?, ?, 'started', ?, NULL, ?, ?)",
            *(key, case, runbook, target.probe, target.fix, target.reading),
            *(time.time(), plan_of(fixes), so_far.model_dump_json()),
        )
        return row.lastrowid or 0

    def end(self, attempt: int, target: Target, result: RepairResult) -> None:
        # What an operator chose to repair over no longer stands in the way.
        statement = "UPDATE repairs SET state = 'cleared' WHERE state = 'unknown' AND (probe = ? OR fix = ?)"
        self._store.run(statement, target.probe, target.fix)
        self._store.run(
            "UPDATE repairs SET state = ?, ended = ?, result = ? WHERE rowid = ?",
            *(result.outcome, time.time(), result.model_dump_json(), attempt),
        )

    def forget(self, attempt: int) -> None:
        """For a fix that never left the gate."""
        self._store.run("DELETE FROM repairs WHERE rowid = ?", attempt)
