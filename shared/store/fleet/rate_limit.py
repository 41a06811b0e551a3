"""The credential's rate limit, shared by every process. The arithmetic is in rate_limit.lua."""

import secrets
import time
from enum import IntEnum
from typing import NamedTuple

from redis import Redis

from shared.errors import UnavailableError
from shared.runtime.shutdown import interruptible_sleep
from shared.store import keys, records
from shared.store.connection import clock, script
from shared.store.fleet import halts

KEYS = (keys.BUCKET, keys.BUCKET_RANKS, keys.BUCKET_DEADLINES, keys.HALTS, keys.BUCKET_GRANTS, keys.CLOCK)
SILENCES = {
    "unauthorized": "the desk refused this token; the fleet is silent until `kleefleet resume` or a new token",
    "silent": "the desk asked the fleet to slow down",
    "disabled": "the desk's agent API is switched off",
    "unreachable": "the desk is not answering",
}


class Priority(IntEnum):
    """Who goes first when requests wait."""

    LEASE = 0
    POLL = 1
    WORK = 2
    CLAIM = 3
    """The first request of a new run, which waits until the runs in hand are served."""
    SPARE = 4


class Spending(NamedTuple):
    limit: int
    """What the fleet now holds itself to, a minute. 0 before the first request."""
    used: int
    """Requests in the last 60 s."""
    silent_for: float


class Bucket:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._script = script(redis, "fleet/rate_limit")
        self._clock = clock(redis)
        self.per_minute = 0

    def take(self, token: str, priority: Priority, *, order: float | None = None, claims: bool = False) -> str:
        """Wait for one request's turn. `order` ranks waiters of one priority, the least first.

        Returns `go`, or `probe disabled` or `probe unreachable` to the one caller who may ask if the desk is back.
        """
        rank = priority * 1e11 + (self._clock() if order is None else order)
        kind = "starts" if priority is Priority.CLAIM else ""
        if claims:
            kind = "claims"
        arguments = ("take", secrets.token_hex(8), rank, halts.token_field(token), kind)
        patience = time.monotonic() + (5 if priority is Priority.SPARE else 60)
        while True:
            word, seconds = self._ask(*arguments)
            if word in SILENCES:
                raise UnavailableError(SILENCES[word], seconds)
            if word != "wait":
                return word
            if time.monotonic() > patience:
                raise UnavailableError("the rate limit is spent on more urgent requests", 1)
            interruptible_sleep(seconds)

    def slow_down(self, seconds: float) -> None:
        self._ask("slow", seconds)

    def _ask(self, *arguments: str | float) -> tuple[str, float]:
        word, seconds = self._script(KEYS, (self.per_minute, self._clock(), *arguments))
        if word == "stepped":
            self._clock.sync()
            return "wait", float(seconds)
        return word, float(seconds)

    def probe_soon(self) -> None:
        self._redis.hset(keys.BUCKET, mapping={"probe_at": self._clock() + 1, "probes": 0})

    def limit(self) -> int:
        """What the fleet now holds itself to, a minute: less than advertised for a while after a 429."""
        stored = self._redis.hmget(keys.BUCKET, ["limit", "taught", "taught_until"])
        limit, taught, taught_until = map(records.number, stored)
        if self._clock() < taught_until:
            limit = min(limit, taught or limit)
        return int(limit) or self.per_minute

    def spending(self) -> Spending:
        at, silent = self._clock(), records.number(self._redis.hget(keys.BUCKET, "silent"))
        used = sum(records.number(granted) > at - 60 for granted in self._redis.lrange(keys.BUCKET_GRANTS, 0, -1))
        return Spending(self.limit(), used, max(0, silent - at))
