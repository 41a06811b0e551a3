"""What the fleet's processes share about a restore of the desk from a backup."""

import hashlib

from redis import Redis

from shared.case import Row
from shared.run.record import CaseState
from shared.run.restores import WRITTEN
from shared.store import keys, records


class Restores:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def notice(self, now: float, *, known_at: float) -> bool:
        """Record that what the fleet knew at `known_at` is void. True unless a restore since then explains it."""
        before = self.noticed()
        if known_at < before:
            return False
        # Of the workers that find out together, one is first.
        if not self._redis.set(keys.RESTORED_LOCK.of(before), 1, nx=True, ex=keys.RESTORED_LOCK.seconds):
            return False
        self._redis.set(keys.RESTORED, now)
        return True

    def noticed(self) -> float:
        """When the latest restore was noticed, or 0."""
        return records.number(self._redis.get(keys.RESTORED))

    def is_new_doubt(self, row: Row, case_state: CaseState) -> bool:
        """False once this row has had its case read. Rows that always differ would cost a read at every poll."""
        return not self._redis.exists(_doubt_key(row, case_state))

    def doubted(self, row: Row, case_state: CaseState) -> None:
        self._redis.set(_doubt_key(row, case_state), 1, ex=keys.DOUBTED.seconds)


def _doubt_key(row: Row, case_state: CaseState) -> str:
    # The same backup may be restored again, after the fleet has worked the case anew.
    worked = case_state.at if case_state.status in WRITTEN else 0
    facts = f"{row.model_dump_json()} {worked}"
    return keys.DOUBTED.of(hashlib.sha256(facts.encode()).hexdigest()[:16])
