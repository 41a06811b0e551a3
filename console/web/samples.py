"""The last hour of the backlog and the budget. Consoles take turns to sample them, and share the record."""

from typing import NamedTuple, cast

from console.operations.client import Fleet
from shared.store.cases.runs import DUE
from shared.store.fleet.rate_limit import Bucket

KEY = "kf:pulse:v1"
EVERY_SECONDS = 2
KEPT_SECONDS = 3_600


class Sample(NamedTuple):
    at: float
    cases: float
    """In the backlog or in hand."""
    requests: float
    """In the minute before."""


def take_sample(fleet: Fleet) -> None:
    redis = fleet.redis
    if not redis.set(f"{KEY}:turn", 1, nx=True, px=EVERY_SECONDS * 900):
        return
    cases = len(fleet.store.backlog) + redis.zcard(DUE)
    with redis.pipeline() as batch:
        batch.rpush(KEY, f"{fleet.store.clock():.1f} {cases} {Bucket(redis).spending().used}")
        batch.ltrim(KEY, -KEPT_SECONDS // EVERY_SECONDS, -1)
        batch.expire(KEY, KEPT_SECONDS)
        batch.execute()


def read_samples(fleet: Fleet, now: float) -> list[Sample]:
    """Oldest first."""
    stored = (Sample(*map(float, line.split())) for line in cast(list[str], fleet.redis.lrange(KEY, 0, -1)))
    return [sample for sample in stored if sample.at > now - KEPT_SECONDS]
