"""The fixes that the fleet has told a gateway to start, kept apart from the gateway's own ledger.

A second gateway behind the same address, or one restored from a backup, does not know of them and would repeat them.
"""

from typing import cast

from redis import Redis

from shared.gateway.schemas import ClearedFix, Ticket
from shared.store import keys

BOOTS_KEPT = 8


class ClearedFixes:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def add(self, invocation: str, ticket: Ticket, now: float) -> tuple[ClearedFix, ...]:
        """Returns the target's recent fixes. It is one transaction, so of two at once the second sees the first."""
        key = keys.FIXES.of(ticket.target)
        with self._redis.pipeline() as batch:
            batch.zremrangebyscore(key, 0, now - ticket.remember_seconds)
            batch.zrange(key, 0, -1, withscores=True)
            batch.zadd(key, {f"{invocation} {ticket.boot}": now})
            batch.expire(key, round(ticket.remember_seconds))
            earlier = batch.execute()[1]
        named = ((member.partition(" "), at) for member, at in earlier)
        return tuple(ClearedFix(invocation=name, boot=boot, age=now - at) for (name, _, boot), at in named)

    def remove(self, invocation: str, ticket: Ticket) -> None:
        """For a fix that the same gateway process says it did not start."""
        self._redis.zrem(keys.FIXES.of(ticket.target), f"{invocation} {ticket.boot}")

    def has_come_back(self, boot: str) -> bool:
        """Notes which gateway process answers. One that answers again after another did has run beside it."""
        boots = cast(list[str], self._redis.lrange(keys.GATEWAY_BOOTS, 0, -1))
        if boots[:1] == [boot]:
            return False
        self._redis.lpush(keys.GATEWAY_BOOTS, boot)
        self._redis.ltrim(keys.GATEWAY_BOOTS, 0, BOOTS_KEPT - 1)
        return boot in boots
