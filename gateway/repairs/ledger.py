"""What is being repaired, what was last done to it, and what follows from that for the next case."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Literal
from weakref import WeakValueDictionary

from gateway.policy.approvals import plan_of
from gateway.storage.canonical import digest
from gateway.storage.clock import Clock
from gateway.storage.db import Store
from gateway.tools.call import Call
from shared.gateway.schemas import RepairRequest, RepairResult
from shared.project.runbook import Runbook

PROOF_SECONDS = 1800


@dataclass(frozen=True)
class Target:
    """Two runbooks act on the same thing if they render the same probe, or the same fix, in any letter case."""

    probe: str
    fix: str
    reading: str
    """The exact probe with its patterns: a proof holds only for the fault that was looked for."""

    @classmethod
    def of(cls, runbook: Runbook, probe: Call, fixes: Sequence[Call]) -> "Target":
        patterns = [runbook.probe.faulty.pattern, runbook.probe.healthy.pattern]
        reading = digest([probe.name, probe.args, *patterns])
        return cls(digest(["probe", _caseless(probe)]), digest(list(map(_caseless, fixes))), reading)


def _caseless(call: Call) -> tuple[str, dict[str, str]]:
    """A pattern may accept both `srv-1` and `SRV-1`, and that must not make two repairs of one server."""
    return call.name, {name: value.casefold() for name, value in call.args.items()}


@dataclass(frozen=True)
class Attempt:
    """A fix that was started."""

    row: int
    invocation: str
    case: str
    reading: str
    state: Literal["started", "fixed", "proved", "relapsed", "failed", "unknown", "ruled", "cleared"]
    """`fixed` has run every step, and is being watched. A proved one becomes `relapsed` when a probe sees the fault
    again. An unknown one becomes `ruled` if an operator finds that it had effects, and `cleared` if not."""
    ended: float
    result: RepairResult

    @property
    def is_unknown(self) -> bool:
        return self.state in ("started", "unknown")

    def awaits_proof(self, target: Target, now: float) -> bool:
        return self.state == "fixed" and self.reading == target.reading and now - self.ended <= PROOF_SECONDS

    def proves(self, target: Target, *, reopened: float) -> bool:
        """A case that a person has reopened since cannot be closed on the same proof again."""
        stands = self.state == "proved" and self.result.is_proof
        return stands and self.reading == target.reading and reopened <= self.ended

    def bars(self, now: float, cooldown: float, *, overridden: float, approved: float) -> bool:
        """An operator's word lifts the bar only if it was given after this attempt ended."""
        if self.state == "cleared" or overridden > self.ended:
            return False
        if self.is_unknown:
            return True
        return now < self.ended + cooldown and approved <= self.ended

    def concerns(self, case: str, seen: Sequence[float], now: float) -> bool:
        """Whether the case, `seen` at these times, reported the outage of this attempt and not a later one."""
        if case == self.case and now - self.ended <= PROOF_SECONDS:
            return True
        return any(0 <= self.ended - each <= PROOF_SECONDS for each in seen)


class Targets:
    def __init__(self, store: Store, clock: Clock) -> None:
        self._store, self._clock = store, clock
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
            "SELECT rowid, invocation, case_number, reading, state, coalesce(ended, started), result FROM repairs"
            " WHERE probe = ? OR fix = ? ORDER BY state IN ('started', 'unknown') DESC, rowid DESC LIMIT 1",
            *(target.probe, target.fix),
        )
        if row is None:
            return None
        return Attempt(row[0], row[1], row[2], row[3], row[4], row[5], RepairResult.model_validate_json(row[6]))

    def knows(self, invocation: str) -> bool:
        return self._store.one("SELECT 1 FROM repairs WHERE invocation = ?", invocation) is not None

    def begin(
        self,
        key: str,
        request: RepairRequest,
        target: Target,
        fixes: Sequence[Call],
        so_far: RepairResult,
        *,
        approved: bool,
    ) -> int:
        row = self._store.run(
            "INSERT INTO repairs VALUES (?, ?, ?, ?, ?, ?, 'started', ?, NULL, ?, ?, ?, 1)",
            *(key, request.case, request.runbook, target.probe, target.fix, target.reading),
            *(self._clock.now(), plan_of(fixes), so_far.model_dump_json(), approved),
        )
        return row.lastrowid or 0

    def note_relapse(self, attempt: Attempt) -> None:
        """Its proof serves no further case, even if the target happens to look healthy when that one is probed."""
        self._store.run(
            "UPDATE repairs SET state = 'relapsed' WHERE invocation = ? AND state = 'proved'", attempt.invocation
        )

    def note_fixed(self, attempt: int, target: Target, so_far: RepairResult) -> None:
        """Every step has succeeded. If the gateway dies now, the next one need only watch the target."""
        self._set(attempt, target, "fixed", so_far)

    def end(self, attempt: int, target: Target, result: RepairResult) -> None:
        self._set(attempt, target, result.outcome, result)

    def _set(self, attempt: int, target: Target, state: str, result: RepairResult) -> None:
        # What an operator chose to repair over no longer stands in the way.
        self._store.run(
            "UPDATE repairs SET state = 'cleared'"
            " WHERE state IN ('started', 'unknown') AND (probe = ? OR fix = ?) AND rowid != ?",
            *(target.probe, target.fix, attempt),
        )
        self._store.run(
            "UPDATE repairs SET state = ?, ended = ?, result = ? WHERE rowid = ?",
            *(state, self._clock.now(), result.model_dump_json(), attempt),
        )

    def forget(self, attempt: int) -> None:
        """For a fix that never left the gate."""
        self._store.run("DELETE FROM repairs WHERE rowid = ?", attempt)
