"""The runs in flight. Each has a deadline: its owner keeps moving it, and the sweep revives any run that passes it."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, cast

from redis import Redis

from shared.case import Case
from shared.redis_link import Clock, script
from shared.run import Entry, Run

RUN, DUE, STARTING, BEATS = "kf:run:", "kf:due", "kf:starting", "kf:beats"
GRACE_SECONDS = 10

Command = Sequence[str | int | float]


class Hint(NamedTuple):
    """A Celery message. It carries ids and nothing else."""

    task: str
    case_id: int
    fence: int
    number: str
    countdown: float = 0


Send = Callable[[Hint], None]


class StopWorkingError(Exception):
    """The run is gone, or another task holds it now."""


class Held(NamedTuple):
    fence: int
    admitted: int
    entry: Entry
    run: Run | None
    case: Case | None
    crashes: int
    """Tasks that began this step and never ended."""


class Runs:
    def __init__(self, redis: Redis, send: Send) -> None:
        self.clock = Clock(redis)
        self.send = send
        self._redis = redis
        self._fenced = script(redis, "fenced")

    def commit(self, case_id: int, fence: int, commands: Iterable[Command], *, guard: str = "fence") -> list[Any]:
        words = [word for command in commands for word in (len(command), *command)]
        replies = self._fenced([f"{RUN}{case_id}"], [guard, fence, *words])
        if replies is None:
            raise StopWorkingError
        return list(replies)

    def begin(self, case_id: int, fence: int) -> Held:
        """Take the run. The fence moves, so every other copy of the message, and any earlier owner, is now stale."""
        key = f"{RUN}{case_id}"
        fence, begun, _, (admitted, entry, run, case) = self.commit(
            case_id,
            fence,
            [
                ("HINCRBY", key, "fence", 1),
                ("HINCRBY", key, "begun", 1),
                self.deadline(case_id),
                ("HMGET", key, "admitted", "entry", "run", "case"),
            ],
        )
        return Held(
            fence,
            int(admitted),
            Entry.model_validate_json(entry),
            Run.model_validate_json(run) if run else None,
            Case.model_validate_json(case) if case else None,
            begun - 1,
        )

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
            fields = ["entry", "stage", "fence" if queue == DUE else "beat"]
            entry, stage, fence = cast(list[str], self._redis.hmget(RUN + case_id, fields))
            self._redis.zadd(queue, {case_id: self.clock() + GRACE_SECONDS}, xx=True)
            if fence:
                number = Entry.model_validate_json(entry).row.number
                self.send(Hint(stage if queue == DUE else "heartbeat", int(case_id), int(fence), number))
        return len(overdue)

    def lease(self, case_id: int) -> tuple[float, int]:
        """When the lease was last renewed, and a count that moves with each heartbeat."""
        renewed, beats = self._redis.hmget(f"{RUN}{case_id}", ["renewed", "beats"])
        return float(renewed or 0), int(beats or 0)

    def in_flight(self) -> set[int]:
        return set(map(int, cast(list[str], self._redis.zrange(DUE, 0, -1))))

    def get(self, case_id: int) -> Run | None:
        """The run in flight, once a worker has begun it."""
        stored = self._redis.hget(f"{RUN}{case_id}", "run")
        return Run.model_validate_json(stored) if stored else None
