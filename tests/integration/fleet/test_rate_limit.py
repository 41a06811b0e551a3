import threading
import time

import pytest
import redis
from hypothesis import given, settings
from hypothesis import strategies as st

from shared.errors import UnavailableError
from shared.store.connection import script
from shared.store.fleet.rate_limit import KEYS, Bucket, Priority
from tests.simulation.fleet import simulated

STEP = st.one_of(
    st.tuples(st.just("take"), st.integers(1, 150)),
    st.tuples(st.just("idle"), st.floats(0, 130)),
    st.tuples(st.just("lose"), st.just(0)),
)


@settings(max_examples=25)
@given(limit=st.integers(6, 400), steps=st.lists(STEP, max_size=8))
def test_no_sixty_seconds_hold_more_grants_than_the_limit(limit, steps):
    grants = []
    with simulated() as fleet:
        bucket = Bucket(fleet.redis)
        bucket.per_minute = limit
        for step, amount in [*steps, ("idle", 70), ("take", limit + 2)]:
            for _ in range(amount if step == "take" else 0):
                bucket.take("token", Priority.WORK)
                grants.append(fleet.now)
            fleet.sleep(amount if step == "idle" else 0)
            if step == "lose":
                fleet.lose_redis()

    assert all(later - earlier > 60 for earlier, later in zip(grants, grants[limit:], strict=False))
    assert grants[-1] - grants[-limit - 1] < 60.6 * limit / (limit - 1) + 1


def test_heartbeats_and_releases_go_before_work_that_was_waiting():
    with simulated() as fleet:
        take = script(fleet.redis, "fleet/rate_limit")

        def ask(name, priority):
            return take(KEYS, (60, fleet.now, "take", name, priority * 1e11, "token", ""))[0]

        assert [ask("work", Priority.WORK), ask("release", Priority.LEASE)] == ["wait", "wait"]
        fleet.sleep(1.1)
        assert [ask("work", Priority.WORK), ask("release", Priority.LEASE)] == ["wait", "go"]


def test_a_waiter_that_died_holds_nobody_up_for_long():
    with simulated() as fleet:
        script(fleet.redis, "fleet/rate_limit")(KEYS, (60, fleet.now, "take", "dead", 0, "token", ""))
        began = fleet.now
        Bucket(fleet.redis).take("token", Priority.SPARE)

        assert fleet.now - began < 4


def test_threads_on_a_real_redis_share_one_limit_and_one_silence(redis_url):
    def bucket():
        made = Bucket(redis.Redis.from_url(redis_url, decode_responses=True))
        made.per_minute = 3000
        return made

    def take_ten(mine):
        for _ in range(10):
            mine.take("token", Priority.WORK)

    began = time.monotonic()
    threads = [threading.Thread(target=take_ten, args=(bucket(),)) for _ in range(5)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert time.monotonic() - began >= 50 / (3000 / 60)

    bucket().slow_down(30)
    with pytest.raises(UnavailableError):
        bucket().take("token", Priority.LEASE)
    assert bucket().spending()[:2] == (2250, 50)
