"""Steps of Redis's clock, on the simulated fleet. fakeredis takes its time, and its keys' expiry, from time.time."""

import time
from contextlib import contextmanager
from itertools import pairwise
from types import SimpleNamespace
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shared.errors import UnavailableError
from shared.markers import marks
from shared.store import connection
from shared.store.clock import Clock
from shared.store.fleet.rate_limit import Bucket, Priority
from tests.simulation.fleet import RESOLVED, WAITING, simulated

HOUR, DAY = 3_600, 86_400
STEPS = [-5, -HOUR, -3 * DAY, 5, HOUR, 30 * DAY]


@contextmanager
def stepping(fleet):
    """Yields how wrong each clock is, to be changed at will."""
    wrong = SimpleNamespace(redis=0, host=0)
    host = SimpleNamespace(time=lambda: fleet.now + wrong.host, monotonic=lambda: fleet.now)
    with mock.patch.object(time, "time", lambda: fleet.now + wrong.redis), mock.patch("shared.store.clock.time", host):
        yield wrong


def new_process(fleet):
    return Clock(fleet.redis, connection.script(fleet.redis, "clock"))


@pytest.mark.parametrize("step", STEPS)
def test_work_goes_on_within_seconds_of_a_step_and_a_waiting_case_keeps_its_time(make, step):
    fleet = make()
    with stepping(fleet) as wrong:
        waiting, (interrupted, _) = fleet.vague(), fleet.outage()
        fleet.kill_at("solution", interrupted)
        fleet.run(6)
        assert interrupted.lease
        wrong.redis = step
        new, _ = fleet.outage()
        fleet.run(30)

        assert [fleet.desk.effects(case) for case in (waiting, interrupted, new)] == [WAITING, RESOLVED, RESOLVED]
        fleet.desk.reply(waiting, "Es la IMP-0042.")
        fleet.run()
        assert marks(fleet.client.case(waiting.id))[-1].ending == "resolved"
        assert fleet.store.clock() == pytest.approx(fleet.now, abs=0.01)


@pytest.mark.parametrize("step", [-HOUR, 30])
def test_a_key_expires_when_it_would_have(make, step):
    fleet = make()
    with stepping(fleet) as wrong:
        fleet.store.clock()
        fleet.redis.set("kf:lock", 1, ex=60)
        fleet.redis.set("another:program", 1, ex=60)
        wrong.redis = step
        fleet.sleep(3)
        fleet.store.clock()

        assert fleet.redis.ttl("kf:lock") == pytest.approx(57, abs=1)
        assert fleet.redis.ttl("another:program") == pytest.approx(57 - step, abs=1)


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("down", [1, 600])
def test_a_process_that_starts_after_a_step_has_the_right_time(make, step, down):
    fleet = make()
    with stepping(fleet) as wrong:
        fleet.store.clock()
        fleet.sleep(down)
        wrong.redis = step

        assert new_process(fleet)() == pytest.approx(fleet.now, abs=5)


def test_one_machine_whose_clock_is_set_back_and_then_corrected_keeps_the_right_time(make):
    fleet = make()
    with stepping(fleet) as wrong:
        for step in (0, -DAY, 0):
            wrong.redis = wrong.host = step
            fleet.sleep(3)
            assert fleet.store.clock() == pytest.approx(fleet.now, abs=0.01)


def test_the_time_that_a_machine_slept_counts_at_once(make):
    fleet = make()
    with stepping(fleet) as wrong:
        fleet.store.clock()
        wrong.redis = wrong.host = HOUR

        assert fleet.store.clock() == pytest.approx(fleet.now + HOUR, abs=0.01)


@pytest.mark.parametrize("step", STEPS)
def test_a_step_neither_shortens_nor_lengthens_the_silence_that_the_desk_asked_for(make, step):
    fleet = make()
    with stepping(fleet) as wrong:
        bucket = Bucket(fleet.redis)
        bucket.slow_down(30)
        wrong.redis = step

        with pytest.raises(UnavailableError) as silence:
            bucket.take("token", Priority.WORK)
        assert silence.value.wait == pytest.approx(30, abs=0.5)


EVENT = st.tuples(st.sampled_from([0, 0.4, -0.4, 2, *STEPS]), st.booleans(), st.integers(1, 60))


@settings(max_examples=15)
@given(limit=st.integers(20, 300), events=st.lists(EVENT, min_size=1, max_size=6))
def test_no_steps_take_the_fleet_over_the_limit_or_stall_it(limit, events):
    grants = []
    with simulated() as fleet, stepping(fleet) as wrong:
        bucket = Bucket(fleet.redis)
        bucket.per_minute = limit
        for step, emptied, requests in [(0, False, 1), *events, (0, False, limit)]:
            wrong.redis += step
            if emptied:
                fleet.lose_redis()
            for _ in range(requests):
                bucket.take("token", Priority.WORK)
                grants.append(fleet.now)

    assert all(later - earlier > 60 for earlier, later in zip(grants, grants[limit:], strict=False))
    assert max(later - earlier for earlier, later in pairwise(grants)) < 60 / limit + 3
