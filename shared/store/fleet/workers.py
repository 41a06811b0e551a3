"""The live workers, and how many cases each can hold."""

from typing import cast

from redis import Redis

from shared.store.connection import now

WORKERS = "kf:workers"


def report_in(redis: Redis, agent_id: str, slots: int) -> None:
    at = now(redis)
    redis.zadd(WORKERS, {f"{agent_id} {slots}": at + 10})
    redis.zremrangebyscore(WORKERS, 0, at)


def sign_off(redis: Redis, agent_id: str, slots: int) -> None:
    redis.zrem(WORKERS, f"{agent_id} {slots}")


def live_workers(redis: Redis) -> dict[str, int]:
    listed = cast(list[str], redis.zrangebyscore(WORKERS, now(redis), "+inf"))
    return {agent_id: int(slots) for agent_id, slots in map(str.split, listed)}
