"""The worker registry: the live workers, and how many cases each can hold."""

from typing import cast

from redis import Redis

from shared.store import keys
from shared.store.connection import now

ALIVE_SECONDS = 10


def _member(agent_id: str, slots: int) -> str:
    return f"{agent_id} {slots}"


def report_in(redis: Redis, agent_id: str, slots: int) -> None:
    """Count this worker as alive for the next few seconds."""
    at = now(redis)
    redis.zadd(keys.WORKERS, {_member(agent_id, slots): at + ALIVE_SECONDS})
    redis.zremrangebyscore(keys.WORKERS, 0, at)


def sign_off(redis: Redis, agent_id: str, slots: int) -> None:
    redis.zrem(keys.WORKERS, _member(agent_id, slots))


def live_workers(redis: Redis) -> dict[str, int]:
    """Each one's slots, by its agent Id."""
    listed = cast(list[str], redis.zrangebyscore(keys.WORKERS, now(redis), "+inf"))
    parts = (member.rpartition(" ") for member in listed)
    return {agent_id: int(slots) for agent_id, _, slots in parts if slots.isdecimal()}
