"""The runs in flight. Each has a deadline: its owner keeps moving it, and the sweep revives any run that passes it."""

import json
import secrets
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, cast, get_args

from redis import Redis, ResponseError, WatchError

from shared.case import Case, Row
from shared.run.record import CaseState, Entry, Run, Stage
from shared.store import records
from shared.store.connection import clock, script

RUN, DUE, STARTING, BEATS = "kf:run:", "kf:due", "kf:starting", "kf:beats"
STANDINGS, NEWER_SINCE = "kf:standings", "kf:newer"
GRACE_SECONDS = 10
DEPLOY_SECONDS = 900
"""How long cases with a record of a newer format are left for a newer worker. After a rollback, none comes."""

Command = Sequence[str | int | float]


class TaskMessage(NamedTuple):
    """A Celery message. It carries ids and nothing else."""

    task: str
    case_id: int
    fence: int
    number: str
    countdown: float = 0


Send = Callable[[TaskMessage], None]


class RunLostError(Exception):
    """The run is gone, or another task holds it now."""


class Held(NamedTuple):
    fence: int
    admitted: int
    entry: Entry
    run: Run | None
    case: Case | None
    crashes: int
    """Tasks that began this step and never ended."""


def bare_entry(case_id: int, now: float) -> Entry:
    """For a case whose records are unreadable. A run begins by reading the case, so its Id is enough."""
    return Entry(row=Row(id=case_id, number=str(case_id)), first_seen=now)


class Runs:
    def __init__(self, redis: Redis, send: Send) -> None:
        self.clock = clock(redis)
        self.send = send
        self._redis = redis
        self._fenced = script(redis, "cases/fenced")

    def commit(self, case_id: int, fence: int, commands: Iterable[Command], *, guard: str = "fence") -> list[Any]:
        words = [word for command in commands for word in (len(command), *command)]
        replies = self._fenced([f"{RUN}{case_id}"], [guard, fence, *words])
        if replies is None:
            raise RunLostError
        return list(replies)

    def begin(self, case_id: int, fence: int) -> Held:
        """Take the run. The fence moves, so every other copy of the message, and any earlier owner, is now stale."""
        key = f"{RUN}{case_id}"
        # By a random step: after a failover that lost this write, the next owner must not get the same fence.
        moved = ("HINCRBY", key, "fence", 1 + secrets.randbelow(1_000_000))
        reading = ("HMGET", key, "admitted", "entry", "run", "case")
        fence, begun, _, (admitted, *stored), case_state = self.commit(
            case_id,
            fence,
            [moved, ("HINCRBY", key, "begun", 1), self.deadline(case_id), reading, ("HGET", STANDINGS, case_id)],
        )
        entry = records.read(self._redis, Entry, stored[0], case_id)
        run = records.read(self._redis, Run, stored[1], case_id)
        case = records.read(self._redis, Case, stored[2], case_id)
        unread = [
            text for text, found in zip(stored, (entry, run, case), strict=True) if text is not None and not found
        ]
        if not run and records.is_newer(case_state):
            records.set_aside(self._redis, CaseState, case_state, case_id)
            self._leave_to_newer(case_id, fence)
        if any(map(records.is_newer, unread)):
            self._leave_to_newer(case_id, fence)
        if entry and not unread and str(admitted).isdecimal():
            return Held(fence, int(admitted), entry, run, case, begun - 1)
        entry = entry or (run.entry if run else bare_entry(case_id, self.clock()))
        admitted = int(self.clock() * 1000)
        self.commit(case_id, fence, self._afresh(entry, fence, admitted))
        return Held(fence, admitted, entry, None, None, 0)

    def _leave_to_newer(self, case_id: int, fence: int) -> None:
        """Raises RunLostError while a deploy may be under way. The sweep offers the run again."""
        now = self.clock()
        with self._redis.pipeline() as batch:
            batch.set(NEWER_SINCE, now, nx=True)
            batch.expire(NEWER_SINCE, DEPLOY_SECONDS)
            batch.get(NEWER_SINCE)
            *_, since = batch.execute()
        if now - float(since) < DEPLOY_SECONDS:
            self.commit(case_id, fence, [("HINCRBY", f"{RUN}{case_id}", "begun", -1), ("SREM", STARTING, case_id)])
            raise RunLostError

    def _afresh(self, entry: Entry, fence: int, admitted: int) -> list[Command]:
        """A new run in place of an unreadable one. As when Redis is lost, the marks on the desk say what was done."""
        case_id, key = entry.row.id, f"{RUN}{entry.row.id}"
        fields = ("entry", entry.model_dump_json(), "fence", fence, "admitted", admitted, "stage", "claim")
        return [("DEL", key), ("HSET", key, *fields), ("ZREM", BEATS, case_id)]

    def deadline(self, case_id: int, after: float = 0, queue: str = DUE) -> Command:
        return "ZADD", queue, self.clock() + after + GRACE_SECONDS, case_id

    def keep(self, case_ids: Iterable[int]) -> None:
        if deadlines := dict.fromkeys(map(str, case_ids), self.clock() + GRACE_SECONDS):
            self._redis.zadd(DUE, deadlines, xx=True, gt=True)

    def abandon(self, case_id: int, fence: int) -> None:
        """For a process that must leave mid-step: the sweep revives the run at once, and no crash is counted."""
        self.commit(case_id, fence, [("HSET", f"{RUN}{case_id}", "begun", 0), ("ZADD", DUE, 0, case_id)])

    def revive(self, queue: str = DUE) -> int:
        """Send the stage task of each overdue run or, for BEATS, its heartbeat. A copy too many is a no-op."""
        overdue = cast(list[str], self._redis.zrangebyscore(queue, 0, self.clock()))
        for case_id in overdue:
            entry, stage, fence, beat = self._fields(case_id, "entry", "stage", "fence", "beat")
            self._redis.zadd(queue, {case_id: self.clock() + GRACE_SECONDS}, xx=True)
            number = self.number(int(case_id), entry)
            if queue == BEATS and beat.isdecimal():
                self.send(TaskMessage("heartbeat", int(case_id), int(beat), number))
            elif queue == DUE and fence.isdecimal():
                # A task does the stage that the run names, whatever its own name.
                self.send(TaskMessage(stage if stage in get_args(Stage) else "claim", int(case_id), int(fence), number))
            elif queue == DUE:
                self._rebuild(int(case_id))
        return len(overdue)

    def number(self, case_id: int, stored_entry: str | None) -> str:
        """The case's number, for a hint."""
        entry = records.read(self._redis, Entry, stored_entry or None, case_id)
        return entry.row.number if entry else str(case_id)

    def _fields(self, case_id: int | str, *names: str) -> list[str]:
        try:
            stored = self._redis.hmget(f"{RUN}{case_id}", names)
        except ResponseError as error:
            if "WRONGTYPE" not in str(error):
                raise
            stored = [None] * len(names)
        return [str(each or "") for each in stored]

    def _rebuild(self, case_id: int) -> None:
        """For a run with no fence, which no task could ever take."""
        key, admitted = f"{RUN}{case_id}", int(self.clock() * 1000)
        with self._redis.pipeline() as batch, suppress(WatchError):
            batch.watch(key)  # type: ignore[no-untyped-call]
            (fence,) = self._fields(case_id, "fence")
            if fence.isdecimal() or self._redis.zscore(DUE, str(case_id)) is None:
                return  # It has ended meanwhile, or another has begun.
            remains = self._redis.hgetall(key) if self._redis.type(key) == "hash" else {}
            records.set_aside(self._redis, Run, json.dumps(remains), case_id)
            batch.multi()
            for command in self._afresh(bare_entry(case_id, self.clock()), admitted, admitted):
                batch.execute_command(*command)  # type: ignore[no-untyped-call]
            batch.execute()

    def lease(self, case_id: int) -> tuple[float, int]:
        """When the lease was last renewed, and a count that moves with each heartbeat."""
        renewed, beats = self._redis.hmget(f"{RUN}{case_id}", ["renewed", "beats"])
        return float(renewed or 0), int(beats or 0)

    def in_flight(self) -> set[int]:
        return set(map(int, cast(list[str], self._redis.zrange(DUE, 0, -1))))

    def get(self, case_id: int) -> Run | None:
        """The run in flight, once a worker has begun it."""
        (stored,) = self._fields(case_id, "run")
        return records.read(self._redis, Run, stored or None, case_id)
