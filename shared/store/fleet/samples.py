"""The last hour of the backlog and of the request budget. Consoles take turns to add a sample."""

import math
from typing import NamedTuple, cast

from redis import Redis

from shared.store import keys, records

EVERY_SECONDS = 2
KEPT_SECONDS = keys.SAMPLES.seconds


class Sample(NamedTuple):
    at: float
    cases: float
    """In the backlog or in flight."""
    requests: float
    """In the minute before."""


def take_turn(redis: Redis) -> bool:
    """True for the one console that takes the next sample."""
    return bool(redis.set(keys.SAMPLES_TURN, 1, nx=True, px=EVERY_SECONDS * 900))


def add(redis: Redis, sample: Sample) -> None:
    with redis.pipeline() as batch:
        batch.rpush(keys.SAMPLES, f"{sample.at:.1f} {sample.cases} {sample.requests}")
        batch.ltrim(keys.SAMPLES, -KEPT_SECONDS // EVERY_SECONDS, -1)
        batch.expire(keys.SAMPLES, KEPT_SECONDS)
        batch.execute()


def last_hour(redis: Redis, now: float) -> list[Sample]:
    """Oldest first."""
    stored = map(_parse, cast(list[str], redis.lrange(keys.SAMPLES, 0, -1)))
    return [sample for sample in stored if sample and sample.at > now - KEPT_SECONDS]


def _parse(line: str) -> Sample | None:
    numbers = [records.number(word, math.nan) for word in line.split()]
    is_whole = len(numbers) == len(Sample._fields) and not any(map(math.isnan, numbers))
    return Sample(*numbers) if is_whole else None
