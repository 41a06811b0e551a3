"""The cases that wait for a worker, by urgency. They enter Celery only when a worker has room for them."""

from collections.abc import Iterable
from enum import Enum
from typing import cast

from redis import Redis

from shared.case import URGENT, Case, Row
from shared.run.offers import Answer
from shared.run.record import Entry
from shared.store import keys, records
from shared.store.cases.runs import GRACE_SECONDS, Runs, TaskMessage
from shared.store.connection import script

BAND = 1e11  # Wider than any date in seconds.
FIRST_OLD_BAND = URGENT + 1


class Place(Enum):
    FRONT = "an operator waits for it"
    IN_TURN = "by priority, then SLA, then age"
    BACK = "it probably needs nothing"
    OLD = "it was old when the fleet first saw it, so it shares the work with today's cases and does not precede them"


def urgency(row: Row, place: Place) -> float:
    """A case's score in the backlog, where the least goes first: its band, then its date within the band."""
    rank = URGENT - row.priority
    band = {Place.FRONT: -1, Place.IN_TURN: rank, Place.BACK: URGENT, Place.OLD: FIRST_OLD_BAND + rank}[place]
    by_age = BAND / 2 + (row.created or row.id)  # After every case that has an SLA.
    date = row.sla_due or by_age
    return band * BAND + min(max(date, 0), BAND - 1)


class Backlog:
    def __init__(self, redis: Redis, runs: Runs) -> None:
        self._redis = redis
        self._runs = runs
        self._admit = script(redis, "cases/admit")

    def add(self, entries: Iterable[tuple[Entry, Place]]) -> None:
        """A case already here can only move forward, and keeps its entry unless an operator acts on it."""
        with self._redis.pipeline() as batch:
            for entry, place in entries:
                write = batch.hset if entry.requeued or entry.answer else batch.hsetnx
                write(keys.BACKLOG_ENTRIES, str(entry.row.id), records.write(entry))
                batch.zadd(keys.BACKLOG, {str(entry.row.id): urgency(entry.row, place)}, lt=True)
            batch.execute()

    def wake(self, row: Row, *, requeued: bool = False, answer: Answer | None = None) -> None:
        """Look at this case now. With `requeued`, or an `answer` to its offer, work it though it was handed over."""
        comments = len(row.comments) if isinstance(row, Case) else None
        entry = Entry(row=row, first_seen=self._runs.clock(), requeued=requeued, comments=comments, answer=answer)
        self.add([(entry, Place.FRONT)])
        self.admit()

    def admit(self) -> None:
        """Turn the most urgent cases into runs, as far as the live workers have room, and send their first task."""
        at = self._runs.clock()
        fence = int(at * 1000)  # Never one that an earlier run of the case had, even if Redis was emptied.
        arguments = (at, at + GRACE_SECONDS, fence, keys.RUN.prefix, BAND, FIRST_OLD_BAND * BAND)
        used = (keys.BACKLOG, keys.BACKLOG_ENTRIES, keys.DUE, keys.STARTING, keys.BACKLOG_TURN, keys.WORKERS)
        for case_id, stored in self._admit(used, arguments):
            entry = records.read(self._redis, Entry, stored, case_id)
            self._runs.send(TaskMessage("claim", int(case_id), fence, entry.row.number if entry else case_id))

    def position(self, case_id: int) -> int | None:
        return cast(int | None, self._redis.zrank(keys.BACKLOG, str(case_id)))

    def first(self, limit: int) -> list[Entry]:
        """The cases that are next, in their order."""
        case_ids = cast(list[str], self._redis.zrange(keys.BACKLOG, 0, limit - 1))
        stored = self._redis.hmget(keys.BACKLOG_ENTRIES, case_ids) if case_ids else []
        return records.read_all(self._redis, Entry, zip(case_ids, stored, strict=True))

    def runs_in_flight(self) -> int:
        """How many cases have been admitted and are not finished."""
        return self._redis.zcard(keys.DUE)

    def is_in_flight(self, case_id: int) -> bool:
        return self._redis.zscore(keys.DUE, str(case_id)) is not None

    def has_unclaimed(self) -> bool:
        """Whether any case waits, here or as a run that has not claimed it yet."""
        return bool(len(self) or self._redis.scard(keys.STARTING))

    def __len__(self) -> int:
        return self._redis.zcard(keys.BACKLOG)
