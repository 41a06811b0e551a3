"""Operators take turns at one thing, so that a double click or a second tab finds the first one's work done."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from redis import Redis
from redis.exceptions import LockError

from shared.errors import UnavailableError
from shared.store import keys

PATIENCE_SECONDS = 15


@contextmanager
def turn(redis: Redis, name: object) -> Iterator[None]:
    lock = redis.lock(keys.TURN.of(name), timeout=keys.TURN.seconds, sleep=0.02)
    if not lock.acquire(blocking_timeout=PATIENCE_SECONDS):
        raise UnavailableError("somebody else is acting on it right now; look at it again in a moment")
    try:
        yield
    finally:
        with suppress(LockError):  # It has run out, or Redis has lost it.
            lock.release()
