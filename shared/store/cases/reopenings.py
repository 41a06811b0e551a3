"""Reopened cases that the gateway has yet to hear of."""

from typing import Protocol, cast

from redis import Redis

from shared.store import keys


class HearsOfReopenings(Protocol):
    def report_reopened(self, number: str, /) -> object: ...


def record(redis: Redis, number: str) -> None:
    redis.sadd(keys.REOPENED, number)


def report(redis: Redis, gateway: HearsOfReopenings, number: str) -> None:
    """Tell the gateway. The number stays listed until it has answered, and it counts a case only once."""
    gateway.report_reopened(number)
    redis.srem(keys.REOPENED, number)


def report_all(redis: Redis, gateway: HearsOfReopenings) -> None:
    for number in cast(set[str], redis.smembers(keys.REOPENED)):
        report(redis, gateway, number)
