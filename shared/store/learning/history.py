"""The closed cases read so far, as stored lines, and notes on how far reading and training have got."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from redis import Redis, ResponseError

from shared.store import keys, records

CHANGES = "changes"
"""The note that counts every case ever added or replaced."""


class HistoryLine(NamedTuple):
    case_id: int
    changed: float
    """The date of the case's last change."""
    record: str


class StoredHistory:
    def __init__(self, redis: Redis) -> None:
        self._redis: Any = redis

    def __len__(self) -> int:
        return int(self._redis.hlen(keys.HISTORY_CASES))

    def scan(self) -> Iterator[tuple[str, str]]:
        """Each case's Id and record, fetched a few at a time. A case may come twice."""
        yield from (self._redis.hscan_iter(keys.HISTORY_CASES, count=500))

    def get(self, case_ids: Sequence[int]) -> list[str | None]:
        return list(self._redis.hmget(keys.HISTORY_CASES, case_ids)) if case_ids else []

    def dates(self, case_ids: Sequence[int]) -> list[float | None]:
        """The last change of each case as it was read, or None if it never was."""
        return list(self._redis.zmscore(keys.HISTORY_DATES, case_ids)) if case_ids else []

    def newest_ids(self, count: int) -> list[int]:
        return records.case_ids(self._redis.zrange(keys.HISTORY_DATES, -count, -1))

    def oldest_date(self) -> float | None:
        oldest = self._redis.zrange(keys.HISTORY_DATES, 0, 0, withscores=True)
        return float(oldest[0][1]) if oldest else None

    def add(self, lines: Sequence[HistoryLine]) -> None:
        # Counted first: a crash in between then costs a needless training, and never a missed one.
        self._count(keys.HISTORY_NOTES, CHANGES, len(lines))
        with self._redis.pipeline() as batch:
            batch.hset(keys.HISTORY_CASES, mapping={each.case_id: each.record for each in lines})
            batch.zadd(keys.HISTORY_DATES, {each.case_id: each.changed for each in lines})
            batch.hdel(keys.HISTORY_UNREAD, *(each.case_id for each in lines))
            batch.execute()

    def remove(self, *case_ids: int | str) -> None:
        self._redis.pipeline().hdel(keys.HISTORY_CASES, *case_ids).zrem(keys.HISTORY_DATES, *case_ids).execute()

    def keep_newest(self, count: int) -> None:
        if older := self._redis.zrange(keys.HISTORY_DATES, 0, -count - 1):
            self.remove(*older)

    def count_failed_read(self, case_id: int | str, *, give_up_at: int) -> None:
        if self._count(keys.HISTORY_UNREAD, str(case_id), 1) >= give_up_at:
            self._redis.hdel(keys.HISTORY_UNREAD, case_id)

    def unread(self) -> list[int]:
        return records.case_ids(self._redis.hkeys(keys.HISTORY_UNREAD))

    def notes(self) -> dict[str, str]:
        return dict(self._redis.hgetall(keys.HISTORY_NOTES))

    def note(self, notes: Mapping[str, str]) -> None:
        self._redis.hset(keys.HISTORY_NOTES, mapping=notes)

    def reset(self, notes: Mapping[str, str]) -> None:
        """Delete everything, and leave only these notes."""
        with self._redis.pipeline() as batch:
            batch.unlink(keys.HISTORY_CASES, keys.HISTORY_DATES, keys.HISTORY_NOTES, keys.HISTORY_UNREAD)
            batch.hset(keys.HISTORY_NOTES, mapping=notes)
            batch.execute()

    def _count(self, key: str, field: str, amount: int) -> int:
        """Add to a count. One that is damaged begins again."""
        try:
            return int(self._redis.hincrby(key, field, amount))
        except ResponseError as error:
            if "not an integer" not in str(error):
                raise
        self._redis.hset(key, field, amount)
        return amount
