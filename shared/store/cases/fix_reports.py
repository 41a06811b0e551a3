"""Fixes that are now written on their case, which the gateway has yet to hear of."""

import json
from collections.abc import Iterator
from typing import Protocol, cast

from redis import Redis

from shared.store import keys, records
from shared.store.cases.runs import Command


class HearsOfRecordedFixes(Protocol):
    def report_recorded(self, number: str, invocation: str, /) -> object: ...


def _member(number: str, invocation: str) -> str:
    return json.dumps([number, invocation])


def queue(number: str, invocation: str) -> Iterator[Command]:
    yield "SADD", keys.FIX_REPORTS, _member(number, invocation)


def report(redis: Redis, gateway: HearsOfRecordedFixes, number: str, invocation: str) -> None:
    """Tell the gateway. The fix stays queued until it has answered."""
    gateway.report_recorded(number, invocation)
    redis.srem(keys.FIX_REPORTS, _member(number, invocation))


def report_all(redis: Redis, gateway: HearsOfRecordedFixes) -> None:
    for member in cast(set[str], redis.smembers(keys.FIX_REPORTS)):
        try:
            number, invocation = map(str, json.loads(member))
        except (ValueError, TypeError):
            records.set_aside(redis, "FixReport", member, "")
        else:
            gateway.report_recorded(number, invocation)
        redis.srem(keys.FIX_REPORTS, member)
