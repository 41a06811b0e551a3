"""The runs in flight. Each has a deadline: its owner keeps moving it, and the sweep revives any run that passes it.

A run is one hash, whose fields only this module and its Lua know:

- `entry`, `run`, `case`: the records. `stage`: the task to send if the run must be revived.
- `fence`: moves whenever a task takes the run. `admitted`: the first fence, from which the run's id is derived.
- `begun`: how many tasks have begun this step. `touched`: when the run was last saved.
- `agent`, `lease`, `renewed`: who holds the lease, for how many seconds, and since when.
- `beat`: the fence of the heartbeat chain. `beats`: moves with each heartbeat.
"""

import json
import secrets
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

from pydantic import BaseModel
from redis import Redis, ResponseError, WatchError

from shared.case import Case, Row
from shared.run.record import CaseState, Entry, Run
from shared.run.transitions import STAGES
from shared.store import keys, records
from shared.store.connection import clock, script

GRACE_SECONDS = 10
DEPLOY_SECONDS = keys.NEWER_SINCE.seconds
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


class Renewal(NamedTuple):
    at: float
    """When the lease was last renewed, or 0 if the desk has refused to renew it."""
    beats: int


def bare_entry(case_id: int, now: float) -> Entry:
    """For a case whose records are unreadable. A run begins by reading the case, so its Id is enough."""
    return Entry(row=Row(id=case_id, number=str(case_id)), first_seen=now)


def _set(case_id: int, **fields: str | float) -> Command:
    return "HSET", keys.RUN.of(case_id), *(word for pair in fields.items() for word in pair)


def _add(case_id: int, name: str, amount: int) -> Command:
    return "HINCRBY", keys.RUN.of(case_id), name, amount


def _get(case_id: int, *names: str) -> Command:
    return "HMGET", keys.RUN.of(case_id), *names


def _deadline(queue: str, case_id: int, at: float) -> Command:
    return "ZADD", queue, at + GRACE_SECONDS, case_id


def _afresh(entry: Entry, fence: int, admitted: int) -> list[Command]:
    """A new run in place of an unreadable one. As when Redis is lost, the marks on the desk say what was done."""
    case_id = entry.row.id
    first = _set(case_id, entry=records.write(entry), fence=fence, admitted=admitted, stage="claim")
    return [("DEL", keys.RUN.of(case_id)), first, ("ZREM", keys.BEATS, case_id)]


@dataclass
class HeldRun:
    """One task's hold on a run. Every change goes through the fence, and raises RunLostError once it has moved."""

    runs: "Runs"
    fence: int
    admitted: int
    entry: Entry
    run: Run | None = None
    case: Case | None = None
    crashes: int = 0
    """Tasks that began this step and never ended."""
    _kept_crashes: int = 0
    _unsaved: list[Command] = field(default_factory=list)

    @property
    def case_id(self) -> int:
        return self.entry.row.id

    def defer(self, *commands: Command) -> None:
        """Changes that other modules of the store have made ready. They go with the next save."""
        self._unsaved += commands

    def keep_case(self, case: Case) -> None:
        self.defer(_set(self.case_id, case=records.write(case, exclude_defaults=True)))

    def keep_entry(self, entry: Entry) -> None:
        self.defer(_set(self.case_id, entry=records.write(entry)))

    def keep_lease(self, run: Run, first_beat_at: float) -> None:
        """Give the heartbeat chain what it needs. It is begun by `revive_heartbeats`, at `first_beat_at`."""
        lease, beat = run.lease, int(self.runs.clock() * 1000)
        self.defer(
            _set(self.case_id, agent=run.agent_id, lease=lease.seconds, renewed=lease.asked_at, beat=beat),
            ("ZADD", keys.BEATS, first_beat_at, self.case_id),
        )

    def keep_crashes(self) -> None:
        """This task did not try the step, so the next one inherits its count."""
        self._kept_crashes = self.crashes

    def make_room(self) -> None:
        """The run no longer waits for its claim, so another may be admitted."""
        self.defer(("SREM", keys.STARTING, self.case_id))

    def save(self, run: Run) -> None:
        self._commit(_set(self.case_id, run=records.write(run), touched=self.runs.clock()))

    def hand_on(self, run: Run, wait: float) -> None:
        """Save, then ask for the run's next task. If that message is lost, the sweep sends it."""
        due = _deadline(keys.DUE, self.case_id, self.runs.clock() + wait)
        self.defer(_set(self.case_id, stage=run.stage, begun=self._kept_crashes), due)
        self.save(run)
        self.runs.send(TaskMessage(run.stage, self.case_id, self.fence, run.entry.row.number, wait))

    def finish(self) -> None:
        """Delete the run, in one step with all that was deferred."""
        self.make_room()
        case_id = self.case_id
        self._commit(("DEL", keys.RUN.of(case_id)), ("ZREM", keys.DUE, case_id), ("ZREM", keys.BEATS, case_id))

    def _commit(self, *commands: Command) -> None:
        self.runs.commit(self.case_id, self.fence, [*self._unsaved, *commands])
        self._unsaved = []


class HeldHeartbeat:
    """One task's hold on a run's heartbeat chain. The chain's fence moves at once, so no second chain can start."""

    def __init__(self, runs: "Runs", case_id: int, link: int, *, hold_seconds: float) -> None:
        self._runs, self._case_id, self._link = runs, case_id, link
        due = _deadline(keys.BEATS, case_id, runs.clock() + hold_seconds)
        reading = _get(case_id, "entry", "agent", "lease", "renewed", "touched")
        self._link, _, (self._entry, agent_id, *times) = self._commit(_add(case_id, "beat", 1), due, reading)
        self.agent_id: str = agent_id
        self.lease_seconds, self.renewed, self.run_saved = map(float, times)

    def begin_renewal(self) -> None:
        """It is counted before and after, so that a read on either side knows that the version may have moved."""
        self._commit(_add(self._case_id, "beats", 1))

    def end_renewal(self, renewed: float) -> None:
        self._commit(_add(self._case_id, "beats", 1), _set(self._case_id, renewed=renewed))

    def hand_on(self, wait: float) -> None:
        runs, case_id = self._runs, self._case_id
        self._commit(_deadline(keys.BEATS, case_id, runs.clock() + wait))
        runs.send(TaskMessage("heartbeat", case_id, self._link, runs.number(case_id, self._entry), wait))

    def stop(self) -> None:
        self._commit(("ZREM", keys.BEATS, self._case_id))

    def lose_lease(self) -> None:
        self._commit(_set(self._case_id, renewed=0), ("ZREM", keys.BEATS, self._case_id))

    def _commit(self, *commands: Command) -> list[Any]:
        return self._runs.commit(self._case_id, self._link, commands, guard="beat")


class Runs:
    def __init__(self, redis: Redis, send: Send) -> None:
        self.clock = clock(redis)
        self.send = send
        self._redis = redis
        self._fenced = script(redis, "cases/fenced")

    def commit(self, case_id: int, fence: int, commands: Iterable[Command], *, guard: str = "fence") -> list[Any]:
        words = [word for command in commands for word in (len(command), *command)]
        replies = self._fenced([keys.RUN.of(case_id)], [guard, fence, *words])
        if replies is None:
            raise RunLostError
        return list(replies)

    def begin(self, case_id: int, fence: int) -> HeldRun:
        """Take the run. The fence moves, so every other copy of the message, and any earlier owner, is now stale."""
        taking = [
            # By a random step: after a failover that lost this write, the next owner must not get the same fence.
            _add(case_id, "fence", 1 + secrets.randbelow(1_000_000)),
            _add(case_id, "begun", 1),
            _deadline(keys.DUE, case_id, self.clock()),
            _get(case_id, "admitted", "entry", "run", "case"),
            ("HGET", keys.CASE_STATES, case_id),
        ]
        fence, begun, _, (admitted, *stored), case_state = self.commit(case_id, fence, taking)
        entry = records.read(self._redis, Entry, stored[0], case_id)
        run = records.read(self._redis, Run, stored[1], case_id)
        case = records.read(self._redis, Case, stored[2], case_id)
        models: tuple[type[BaseModel], ...] = (Entry, Run, Case)
        parts = zip(models, stored, (entry, run, case), strict=True)
        unread = [(model, text) for model, text, found in parts if text is not None and found is None]
        if run is None and records.has_later_format(CaseState, case_state):
            records.set_aside(self._redis, CaseState, case_state, case_id)
            self._leave_to_newer(case_id, fence)
        if any(records.has_later_format(model, text) for model, text in unread):
            self._leave_to_newer(case_id, fence)
        if entry and not unread and str(admitted).isdecimal():
            return HeldRun(self, fence, int(admitted), entry, run, case, crashes=begun - 1)
        return self._begin_afresh(entry or (run.entry if run else bare_entry(case_id, self.clock())), fence)

    def _begin_afresh(self, entry: Entry, fence: int) -> HeldRun:
        admitted = int(self.clock() * 1000)
        self.commit(entry.row.id, fence, _afresh(entry, fence, admitted))
        return HeldRun(self, fence, admitted, entry)

    def _leave_to_newer(self, case_id: int, fence: int) -> None:
        """Raises RunLostError while a deploy may be under way. The sweep offers the run again."""
        now = self.clock()
        with self._redis.pipeline() as batch:
            batch.set(keys.NEWER_SINCE, now, nx=True)
            batch.expire(keys.NEWER_SINCE, DEPLOY_SECONDS)
            batch.get(keys.NEWER_SINCE)
            *_, since = batch.execute()
        if now - records.number(since) < DEPLOY_SECONDS:
            self.commit(case_id, fence, [_add(case_id, "begun", -1), ("SREM", keys.STARTING, case_id)])
            raise RunLostError

    def keep(self, case_ids: Iterable[int]) -> None:
        """Move the deadlines of runs whose tasks are still at work."""
        if deadlines := dict.fromkeys(map(str, case_ids), self.clock() + GRACE_SECONDS):
            self._redis.zadd(keys.DUE, deadlines, xx=True, gt=True)

    def abandon(self, case_id: int, fence: int) -> None:
        """For a process that must leave mid-step: the sweep revives the run at once, and no crash is counted."""
        self.commit(case_id, fence, [_set(case_id, begun=0), ("ZADD", keys.DUE, 0, case_id)])

    def put_back(self, run: Run, case: Case) -> None:
        """Store a claimed run in a Redis that has lost it. Raises RunLostError if the case has a run again."""
        case_id, now, lease = run.entry.row.id, self.clock(), run.lease.seconds
        fence, beats = int(now * 1000), run.view.read.beats if run.view.read else 0
        commands = [
            _set(case_id, entry=records.write(run.entry), run=records.write(run), case=records.write(case)),
            _set(case_id, stage=run.stage, fence=fence, admitted=0, touched=now),
            # Nobody knows when the lease was renewed, so a heartbeat is due at once.
            _set(case_id, agent=run.agent_id, lease=lease, renewed=now - lease / 3, beat=fence, beats=beats + 1),
            ("ZADD", keys.DUE, 0, case_id),
            ("ZADD", keys.BEATS, 0, case_id),
        ]
        self.commit(case_id, 0, commands)

    def revive(self) -> int:
        """Send the stage task of each overdue run, and return how many there were. A copy too many is a no-op."""
        overdue = self._overdue(keys.DUE)
        for case_id in overdue:
            entry, stage, fence = self._fields(case_id, "entry", "stage", "fence")
            if fence.isdecimal():
                task = stage if stage in STAGES else "claim"  # A task does the run's stage, whatever its own name.
                self.send(TaskMessage(task, case_id, int(fence), self.number(case_id, entry)))
            else:
                self._rebuild(case_id)
        return len(overdue)

    def revive_heartbeats(self) -> None:
        for case_id in self._overdue(keys.BEATS):
            entry, beat = self._fields(case_id, "entry", "beat")
            if beat.isdecimal():
                self.send(TaskMessage("heartbeat", case_id, int(beat), self.number(case_id, entry)))

    def _overdue(self, queue: str) -> list[int]:
        """Each gets a new deadline, so that it is not sent again at once."""
        case_ids = cast(list[str], self._redis.zrangebyscore(queue, 0, self.clock()))
        if case_ids:
            self._redis.zadd(queue, dict.fromkeys(case_ids, self.clock() + GRACE_SECONDS), xx=True)
        return list(map(int, case_ids))

    def number(self, case_id: int, stored_entry: str | None) -> str:
        """The case's number, for a task message."""
        entry = records.read(self._redis, Entry, stored_entry or None, case_id)
        return entry.row.number if entry else str(case_id)

    def _fields(self, case_id: int, *names: str) -> list[str]:
        try:
            stored = self._redis.hmget(keys.RUN.of(case_id), names)
        except ResponseError as error:
            if "WRONGTYPE" not in str(error):
                raise
            stored = [None] * len(names)
        return [str(each or "") for each in stored]

    def _rebuild(self, case_id: int) -> None:
        """For a run with no fence, which no task could ever take."""
        key, admitted = keys.RUN.of(case_id), int(self.clock() * 1000)
        with self._redis.pipeline() as batch, suppress(WatchError):
            batch.watch(key)  # type: ignore[no-untyped-call]
            (fence,) = self._fields(case_id, "fence")
            if fence.isdecimal() or self._redis.zscore(keys.DUE, str(case_id)) is None:
                return  # It has ended meanwhile, or another has begun.
            remains = self._redis.hgetall(key) if self._redis.type(key) == "hash" else {}
            records.set_aside(self._redis, Run, json.dumps(remains), case_id)
            batch.multi()
            for command in _afresh(bare_entry(case_id, self.clock()), admitted, admitted):
                batch.execute_command(*command)  # type: ignore[no-untyped-call]
            batch.execute()

    def last_renewal(self, case_id: int) -> Renewal:
        renewed, beats = map(records.number, self._fields(case_id, "renewed", "beats"))
        return Renewal(renewed, int(beats))

    def in_flight(self) -> set[int]:
        return set(map(int, cast(list[str], self._redis.zrange(keys.DUE, 0, -1))))

    def get(self, case_id: int) -> Run | None:
        """The run in flight, once a worker has begun it."""
        (stored,) = self._fields(case_id, "run")
        return records.read(self._redis, Run, stored or None, case_id)

    def entry(self, case_id: int) -> Entry | None:
        """What the run in flight was admitted with, whether or not a worker has begun it."""
        (stored,) = self._fields(case_id, "entry")
        return records.read(self._redis, Entry, stored or None, case_id)

    def case(self, case_id: int) -> Case | None:
        """The case as the run in flight last read it."""
        (stored,) = self._fields(case_id, "case")
        return records.read(self._redis, Case, stored or None, case_id)
