"""The repair ledger: a row for each fix that was started, found by its target."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Literal
from weakref import WeakValueDictionary

from gateway.canonical import digest
from gateway.invocations.invocation import Effects
from gateway.policy.approvals import plan_of
from gateway.storage.clock import SteadyClock
from gateway.storage.db import Database
from gateway.tools.call import ToolCall
from shared.gateway.schemas import RepairRequest, RepairResult
from shared.project.runbook import Runbook

AttemptState = Literal["started", "sent", "fixed", "proved", "relapsed", "failed", "unknown", "ruled", "cleared"]
_ATTEMPTS = "SELECT rowid, invocation, case_number, reading, state, coalesce(ended, started), result FROM repairs"


@dataclass(frozen=True)
class Target:
    """What a repair acts on. Two are the same thing if they have the same probe or the same fix, in any letter case."""

    probe: str
    fix: str
    reading: str
    """The exact probe with its patterns: a proof holds only for the fault that was looked for."""

    @classmethod
    def of(cls, runbook: Runbook, probe: ToolCall, fixes: Sequence[ToolCall]) -> "Target":
        patterns = [runbook.probe.faulty.pattern, runbook.probe.healthy.pattern]
        reading = digest([probe.name, probe.args, *patterns])
        return cls(digest(["probe", _caseless(probe)]), digest(list(map(_caseless, fixes))), reading)


def _caseless(call: ToolCall) -> tuple[str, dict[str, str]]:
    """A pattern may accept both `srv-1` and `SRV-1`, and that must not make two repairs of one server."""
    return call.name, {name: value.casefold() for name, value in call.args.items()}


@dataclass(frozen=True)
class Attempt:
    """A fix that was started."""

    row: int
    invocation: str
    case: str
    reading: str
    state: AttemptState
    """`fixed` has run every step, and is being watched. `sent` is a directory's fix with no answer yet, which the
    probe settles. A proved one becomes `relapsed` when a probe sees the fault again.
    An unknown one becomes `ruled` if an operator finds that it had effects, and `cleared` if not."""
    ended: float
    result: RepairResult

    @property
    def is_unknown(self) -> bool:
        return self.state in ("started", "unknown")


class RepairLedger:
    def __init__(self, db: Database, clock: SteadyClock) -> None:
        self._db, self._clock = db, clock
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def held(self, *targets: Target) -> AsyncIterator[None]:
        """Holds the targets for one run. The probes' locks are always first, so two cannot wait for each other."""
        async with self.locked(each.probe for each in targets), self.locked(each.fix for each in targets):
            yield

    @asynccontextmanager
    async def locked(self, names: Iterable[str]) -> AsyncIterator[None]:
        """Takes these locks, always in the same order."""
        async with AsyncExitStack() as locks:
            for name in sorted(set(names)):
                await locks.enter_async_context(self._locks.setdefault(name, asyncio.Lock()))
            yield

    def last_attempt(self, target: Target) -> Attempt | None:
        """The target's attempt of unknown outcome if it has one, and otherwise its latest."""
        return self._find(
            "probe = ? OR fix = ? ORDER BY state IN ('started', 'unknown') DESC, rowid DESC LIMIT 1",
            *(target.probe, target.fix),
        )

    def reread(self, attempt: Attempt) -> Attempt | None:
        return self._find("rowid = ?", attempt.row)

    def _find(self, condition: str, *values: str | int) -> Attempt | None:
        row = self._db.one(f"{_ATTEMPTS} WHERE {condition}", *values)
        if row is None:
            return None
        return Attempt(row[0], row[1], row[2], row[3], row[4], row[5], RepairResult.model_validate_json(row[6]))

    def has_run(self, target: Target) -> bool:
        """Whether this very fix was ever started, and not merely another with the same probe."""
        return self._db.one("SELECT 1 FROM repairs WHERE fix = ?", target.fix) is not None

    def knows(self, invocation: str) -> bool:
        return self._db.one("SELECT 1 FROM repairs WHERE invocation = ?", invocation) is not None

    def begin(
        self,
        key: str,
        request: RepairRequest,
        target: Target,
        fixes: Sequence[ToolCall],
        so_far: RepairResult,
        *,
        approved: bool,
    ) -> int:
        row = self._db.run(
            "INSERT INTO repairs VALUES (?, ?, ?, ?, ?, ?, 'started', ?, NULL, ?, ?, ?, 1, 1)",
            *(key, request.case, request.runbook, target.probe, target.fix, target.reading),
            *(self._clock.now(), plan_of(fixes), so_far.model_dump_json(), approved),
        )
        return row.lastrowid or 0

    def note_not_run(self, attempt: int) -> None:
        """Takes the attempt out of the hourly and weekly counts, since this gateway changed nothing for it."""
        self._db.run("UPDATE repairs SET counted = 0 WHERE rowid = ?", attempt)

    def note_relapse(self, attempt: Attempt) -> None:
        """Withdraws the attempt's proof from all further cases, even if the target looks healthy to their probes."""
        self._db.run(
            "UPDATE repairs SET state = 'relapsed' WHERE invocation = ? AND state = 'proved'", attempt.invocation
        )

    def note_sent(self, attempt: int, target: Target, so_far: RepairResult) -> None:
        self._set(attempt, target, "sent", so_far)

    def is_sent(self, attempt: int) -> bool:
        return self._db.one("SELECT 1 FROM repairs WHERE rowid = ? AND state = 'sent'", attempt) is not None

    def note_fixed(self, attempt: int, target: Target, so_far: RepairResult) -> None:
        """Every step has succeeded. If the gateway dies now, the next one need only watch the target."""
        self._set(attempt, target, "fixed", so_far)

    def end(self, attempt: int, target: Target, result: RepairResult) -> None:
        self._set(attempt, target, result.outcome, result)

    def _set(self, attempt: int, target: Target, state: str, result: RepairResult) -> None:
        # What an operator chose to repair over no longer stands in the way.
        self._db.run(
            "UPDATE repairs SET state = 'cleared'"
            " WHERE state IN ('started', 'unknown') AND (probe = ? OR fix = ?) AND rowid != ?",
            *(target.probe, target.fix, attempt),
        )
        self._db.run(
            "UPDATE repairs SET state = ?, ended = ?, result = ? WHERE rowid = ?",
            *(state, self._clock.now(), result.model_dump_json(), attempt),
        )

    def forget(self, attempt: int) -> None:
        """Removes a fix that never left the gate."""
        self._db.run("DELETE FROM repairs WHERE rowid = ?", attempt)

    def close_abandoned(self, key: str, effects: Effects) -> None:
        """Ends the started fix, if there is one, of an invocation that could not be settled."""
        if effects is Effects.NONE:
            self._db.run("DELETE FROM repairs WHERE invocation = ? AND state = 'started'", key)
        else:
            statement = "UPDATE repairs SET state = 'unknown', ended = ? WHERE invocation = ? AND state = 'started'"
            self._db.run(statement, self._clock.now(), key)
