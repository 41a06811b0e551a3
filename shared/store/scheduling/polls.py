"""When the desk was last polled, and how far down each listing the polls have read."""

from typing import Literal, cast

from redis import Redis

from shared.frozen_model import FrozenModel
from shared.store import keys, records


class Watermark(FrozenModel):
    """How far the polls have read one listing. All but `newest_seen` are the desk's dates."""

    format: Literal[1] = 1
    settled: float
    """Every change up to this date has been seen."""
    newest: float
    """Dates tie and commits lag, so this becomes `settled` only at a poll made a while after `newest_seen`."""
    newest_seen: float
    top: float = 0
    """The latest date in the last poll."""
    total: int | None = None
    """How many cases the listing had then, if the desk says."""


class Polls:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def last_at(self) -> float | None:
        return records.number(self._redis.get(keys.LAST_POLL)) or None

    def next_at(self) -> float:
        return records.number(self._redis.get(keys.NEXT_POLL))

    def record(self, ended: float, next_at: float) -> None:
        self._redis.mset({keys.NEXT_POLL: next_at, keys.LAST_POLL: ended})

    def have_begun(self) -> bool:
        """False before the first poll, and again when Redis has lost its data."""
        return bool(self._redis.exists(keys.WATERMARKS))

    def watermark(self, listing: str) -> Watermark | None:
        """None if it is absent or unreadable."""
        return records.read(self._redis, Watermark, cast(str | None, self._redis.hget(keys.WATERMARKS, listing)))

    def was_polled(self, listing: str) -> bool:
        return bool(self._redis.hexists(keys.WATERMARKS, listing))

    def set_watermark(self, listing: str, watermark: Watermark) -> None:
        self._redis.hset(keys.WATERMARKS, listing, records.write(watermark))

    def saw_undated_row(self) -> None:
        self._redis.set(keys.UNDATED, 1)

    def has_undated_rows(self) -> bool:
        return bool(self._redis.exists(keys.UNDATED))

    def may_check_assignee(self, name: str | None) -> bool:
        """True once a day for each name."""
        return bool(self._redis.set(keys.ASSIGNEE_CHECKED.of(name), 1, nx=True, ex=keys.ASSIGNEE_CHECKED.seconds))
