"""How far the full scan has got, and whether another is wanted."""

from collections.abc import Iterable
from typing import cast

from redis import Redis

from shared.store import keys, records
from shared.store.full_scan_record import FullScan


class FullScans:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def latest(self) -> FullScan | None:
        """The one under way, or else the last one."""
        return records.read(self._redis, FullScan, cast(str | None, self._redis.get(keys.FULL_SCAN)))

    def begin(self) -> None:
        """A new scan answers every request for one, and has seen nothing yet."""
        self._redis.delete(keys.FULL_SCAN_ASKED, keys.FULL_SCAN_SEEN)

    def save(self, scan: FullScan) -> None:
        self._redis.set(keys.FULL_SCAN, records.write(scan))

    def discard(self) -> None:
        """Have the next scan begin at once, as in a fresh fleet."""
        self._redis.delete(keys.FULL_SCAN)

    def ask_soon(self) -> None:
        self._redis.set(keys.FULL_SCAN_ASKED, 1)

    def is_asked_for(self) -> bool:
        return bool(self._redis.exists(keys.FULL_SCAN_ASKED))

    def saw(self, case_ids: Iterable[int]) -> None:
        if seen := list(case_ids):
            self._redis.sadd(keys.FULL_SCAN_SEEN, *seen)

    def forget_seen(self) -> None:
        self._redis.delete(keys.FULL_SCAN_SEEN)
