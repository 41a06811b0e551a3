"""Where a real fleet is in a case's run: waiting for its end, and stopping it at one write."""

import threading
from contextlib import contextmanager

from redis import Redis

from shared.store import keys


def await_end(rig, case):
    """The desk shows how a run ends before the fleet has stored that."""
    with Redis.from_url(rig.redis_url) as redis:
        rig.until(lambda: redis.zscore(keys.DUE, case.id) is None)


@contextmanager
def holding(desk, operation):
    """Every such request waits at the desk until the block is over. Yields the trigger, which counts them."""
    over = threading.Event()
    try:
        yield desk.before(operation, over.wait, times=None)
    finally:
        over.set()
