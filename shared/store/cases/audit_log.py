"""What operators did, for the fleet as a whole and for each case."""

from typing import Literal

from redis import Redis

from shared.frozen_model import FrozenModel
from shared.store import keys, records

MOST, MOST_A_CASE = 1_000, 50
Verb = Literal[
    "requeue",
    "wake",
    "approve",
    "deny",
    "pause",
    "resume",
    "clear_traits",
    "pick",
    "forget",
    "hold",
    "lift",
    "mark_sent",
    "dismiss",
    "trust",
    "accept",
    "decline",
]


class Action(FrozenModel):
    format: Literal[1] = 1
    at: float
    by: str
    verb: Verb
    case: str | None = None
    detail: str = ""


class AuditLog:
    def __init__(self, redis: Redis, keep_days: float) -> None:
        self._redis = redis
        self._seconds = max(1, int(keep_days * keys.DAY))

    def record(self, action: Action, case_id: int | None = None) -> None:
        with self._redis.pipeline() as batch:
            # A desk may wake a case on every edit, which would push out what people did.
            if action.verb != "wake":
                batch.lpush(keys.AUDIT_LOG, records.write(action))
                batch.ltrim(keys.AUDIT_LOG, 0, MOST - 1)
            if case_id is not None:
                key = keys.CASE_AUDIT_LOG.of(case_id)
                batch.lpush(key, records.write(action))
                batch.ltrim(key, 0, MOST_A_CASE - 1)
                batch.expire(key, self._seconds)
            batch.execute()

    def latest(self, limit: int = MOST, case_id: int | None = None) -> list[Action]:
        """Newest first."""
        key = keys.AUDIT_LOG if case_id is None else keys.CASE_AUDIT_LOG.of(case_id)
        return records.read_all(self._redis, Action, (("", each) for each in self._redis.lrange(key, 0, limit - 1)))
