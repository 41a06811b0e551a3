"""Reopened cases that the gateway has yet to hear of."""

from typing import cast

from redis import Redis

from shared.gateway.client import Gateway
from shared.store import keys

UNREPORTED = "kf:reopened"


def record(redis: Redis, number: str) -> None:
    redis.sadd(UNREPORTED, number)


def unreported(redis: Redis) -> set[str]:
    return cast(set[str], redis.smembers(keys.REOPENED))


def reported(redis: Redis, number: str) -> None:
    """Call it only once the gateway has taken the number. It counts a case once, however often it is told."""
    redis.srem(keys.REOPENED, number)


def report(redis: Redis, gateway: Gateway, number: str) -> None:
    """A number stays listed until the gateway has taken it, which counts a case once however often it is told."""
    gateway.report_reopened(number)
    redis.srem(UNREPORTED, number)


def report_all(redis: Redis, gateway: Gateway) -> None:
    for number in cast(set[str], redis.smembers(UNREPORTED)):
        report(redis, gateway, number)
