"""The fleet's one clock: Redis's time plus an offset that cancels its steps. It never goes back.

Redis's time steps when its host's clock is set, or when a failover lands on another host. Each process sees that
against its own monotonic clock, and the first to do so moves the offset for all.
"""

import math
import threading
import time
from contextlib import suppress
from typing import NamedTuple

from redis import Redis, ResponseError
from redis.commands.core import Script

from shared.store import keys, records

SYNC_SECONDS = 2
SLACK_SECONDS = 0.25
"""A smaller difference is drift or delay."""
UNKNOWN_GAP_SECONDS = 60


class ClockReading(NamedTuple):
    redis: float
    offset: float
    last: float | None
    """The latest fleet time that any process has vouched for. None in an empty Redis."""
    last_host: float
    """That process's host's time then."""
    host: float

    @property
    def fleet(self) -> float:
        return self.redis + self.offset


def first_guess(reading: ClockReading) -> float:
    """The time, for a process that has only just started and so cannot have seen a step."""
    if reading.last is None:
        return reading.fleet
    by_redis, by_host = reading.fleet - reading.last, reading.host - reading.last_host
    if -SLACK_SECONDS <= by_redis <= 2 * SYNC_SECONDS:
        return reading.fleet
    # The fleet was down, or a clock has stepped. Time has passed only as far as both clocks say so.
    return reading.last + min((gap for gap in (by_redis, by_host) if gap >= 0), default=UNKNOWN_GAP_SECONDS)


def settle(reading: ClockReading, earliest: float, latest: float) -> float:
    """The time, given the span in which this process expected the reading."""
    # What both clocks show to have passed has passed: a monotonic clock stands still while its machine sleeps.
    floor = max(reading.last or 0, min(reading.redis, reading.host))
    if max(earliest, floor) - SLACK_SECONDS <= reading.fleet <= max(latest, floor) + SLACK_SECONDS:
        return reading.fleet
    return max((earliest + latest) / 2, floor)


class Clock:
    """Call it for the time. It asks Redis every few seconds, and counts on by itself in between."""

    def __init__(self, redis: Redis, record: Script) -> None:
        self._redis = redis
        self._record = record
        self._lock = threading.Lock()
        self._lead: tuple[float, float] | None = None
        """The least and the most by which the fleet's time may be ahead of this process's monotonic time."""
        self._synced = (-math.inf, -math.inf)
        self._latest = 0.0

    def __call__(self) -> float:
        monotonic, host = self._synced
        if self._lead is None or max(time.monotonic() - monotonic, abs(time.time() - host)) > SYNC_SECONDS:
            self.sync()
        with self._lock:
            least, _ = self._lead or (0, 0)
            self._latest = max(self._latest, time.monotonic() + least)
            return self._latest

    def sync(self) -> None:
        asked = time.monotonic()
        reading = self._read()
        answered = time.monotonic()
        if lead := self._lead:
            now = settle(reading, asked + lead[0], answered + lead[1])
        else:
            guess = first_guess(reading)
            now = settle(reading, guess, guess)
        least, most = now - answered, now - asked
        if lead and most - least > SLACK_SECONDS and least <= lead[0] <= most:
            least, most = lead  # A slow answer says less than was known before it.
        self._lead, self._synced = (least, most), (answered, reading.host)
        offset = reading.offset if now == reading.fleet else now - reading.redis
        with suppress(ResponseError):  # A Redis that takes no writes can still be read.
            self._record([keys.CLOCK], [reading.redis, reading.offset, offset, now, reading.host, f"{keys.PREFIX}*"])

    def _read(self) -> ClockReading:
        with self._redis.pipeline(transaction=False) as batch:
            batch.hmget(keys.CLOCK, ["offset", "last", "host"])
            batch.time()
            stored, (seconds, microseconds) = batch.execute()
        redis, host = seconds + microseconds / 1e6, time.time()
        offset, last, last_host = (records.number(each, math.nan) for each in stored)
        if math.isnan(offset + last + last_host):
            return ClockReading(redis, 0, None, host, host)
        return ClockReading(redis, offset, last, last_host, host)
