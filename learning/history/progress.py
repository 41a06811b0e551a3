"""The closed cases read so far, and how far the reading has got. Redis holds them, so any scheduler can carry on."""

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from redis import Redis

from learning.history.closed_case import ClosedCase
from shared.case import Row
from shared.frozen_model import FrozenModel

FORMAT = 1
CASES, STAMPS, NOTES, UNREAD = (f"kf:closed:{FORMAT}:{name}" for name in ("cases", "stamps", "notes", "unread"))
MAX_ATTEMPTS = 3


class Cursor(FrozenModel):
    """A walk through one state's listing, from the last changed case down."""

    page: int = 1
    top: float | None = None
    """The newest date that this walk has met."""
    through: float | None = None
    """An earlier walk read everything up to this date."""


class History:
    def __init__(self, redis: Redis, limit: int) -> None:
        self._redis: Any = redis
        self.limit = limit

    def __len__(self) -> int:
        return int(self._redis.hlen(CASES))

    def lines(self) -> Iterator[str]:
        """Each case as JSON, a few at a time."""
        return (line for _, line in self._redis.hscan_iter(CASES, count=500))

    def cases(self) -> list[ClosedCase]:
        return list({case.id: case for case in map(ClosedCase.model_validate_json, self.lines())}.values())

    def find(self, ids: Sequence[int]) -> dict[int, ClosedCase]:
        lines = self._redis.hmget(CASES, ids) if ids else []
        return {case.id: case for case in map(ClosedCase.model_validate_json, filter(None, lines))}

    def unknown(self, rows: Sequence[Row]) -> list[Row]:
        """The rows never read, or changed since."""
        stamps = self._redis.zmscore(STAMPS, [row.id for row in rows]) if rows else []
        return [row for row, stamp in zip(rows, stamps, strict=True) if stamp is None or (row.updated or 0) > stamp]

    def newest_ids(self, count: int) -> list[int]:
        return [int(case) for case in self._redis.zrange(STAMPS, -count, -1)]

    def oldest_kept(self) -> float | None:
        """Once the history is full, an older case would be read only to be dropped."""
        oldest = self._redis.zrange(STAMPS, 0, 0, withscores=True)
        return float(oldest[0][1]) if oldest and len(self) >= self.limit else None

    def add(self, cases: Sequence[ClosedCase]) -> None:
        with self._redis.pipeline() as batch:
            batch.hset(CASES, mapping={each.id: each.model_dump_json(exclude_defaults=True) for each in cases})
            batch.zadd(STAMPS, {each.id: each.closed or 0 for each in cases})
            batch.hdel(UNREAD, *(each.id for each in cases))
            batch.hincrby(NOTES, "changes", len(cases))
            batch.execute()
        self.trim()

    def trim(self) -> None:
        if dropped := self._redis.zrange(STAMPS, 0, -self.limit - 1):
            self._redis.pipeline().hdel(CASES, *dropped).zrem(STAMPS, *dropped).execute()

    def failed(self, case: int) -> None:
        """The next few passes try it again."""
        if self._redis.hincrby(UNREAD, case) >= MAX_ATTEMPTS:
            self._redis.hdel(UNREAD, case)

    def unread(self) -> list[int]:
        return [int(case) for case in self._redis.hkeys(UNREAD)]

    def notes(self) -> dict[str, str]:
        return dict(self._redis.hgetall(NOTES))

    def note(self, notes: Mapping[str, str]) -> None:
        self._redis.hset(NOTES, mapping=notes)

    def cursor(self, state: str) -> Cursor:
        return Cursor.model_validate_json(self.notes().get(f"cursor:{state}", "{}"))

    def move(self, state: str, cursor: Cursor) -> None:
        self.note({f"cursor:{state}": cursor.model_dump_json()})

    def forget(self) -> None:
        """The date keeps an older copy, on whatever host, from being restored."""
        self._redis.pipeline().unlink(CASES, STAMPS, NOTES, UNREAD).hset(NOTES, "trained_at", time.time()).execute()
