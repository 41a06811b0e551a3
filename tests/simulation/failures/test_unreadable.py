"""Records in Redis that are damaged, or that a newer version wrote."""

import json

import pytest

from shared.store import keys
from shared.store.cases.runs import DEPLOY_SECONDS
from tests.simulation.fleet import ESCALATED, RESOLVED

GARBAGE = pytest.mark.parametrize("garbage", ['{"format": 1, "id', "[]"])


def told(fleet):
    return [message for kind, message in fleet.alerts if kind == "unreadable_record"]


def copies(fleet):
    return [fleet.redis.get(key) for key in fleet.redis.keys("kf:unreadable:*")]


def interrupted(fleet):
    """A claimed case whose worker has just died."""
    case = fleet.request()
    fleet.kill_at("diagnosis", case)
    fleet.run(4)
    assert fleet.desk.effects(case) == ["claim"]
    return case


def newer(stored):
    return json.dumps(json.loads(stored) | {"format": 99})


@GARBAGE
@pytest.mark.parametrize("field", ["entry", "run", "case", "fence"])
def test_a_case_whose_run_is_damaged_is_worked_afresh_and_holds_up_no_other(make, field, garbage):
    fleet = make({"max_lease_minutes": 1})
    case = interrupted(fleet)
    fleet.redis.hset(f"{keys.RUN.prefix}{case.id}", field, garbage)
    other, _ = fleet.outage()
    fleet.run(200, until=lambda: case.escalations)
    fleet.run(4)

    assert fleet.desk.effects(other) == RESOLVED
    assert fleet.desk.effects(case) == ["claim", *ESCALATED]
    assert len(told(fleet)) == len(copies(fleet)) == 1


def test_a_run_that_is_not_even_a_hash_is_replaced(make):
    fleet = make({"max_lease_minutes": 1})
    case = interrupted(fleet)
    fleet.redis.set(f"{keys.RUN.prefix}{case.id}", "garbage")
    fleet.run(200, until=lambda: case.escalations)

    assert len(case.escalations) == len(told(fleet)) == 1


def test_a_newer_run_is_left_whole_for_the_worker_that_can_read_it(make):
    fleet = make()
    case = interrupted(fleet)
    key = f"{keys.RUN.prefix}{case.id}"
    readable = fleet.redis.hget(key, "run")
    fleet.redis.hset(key, "run", newer(readable))
    fleet.run(90)
    assert fleet.redis.hget(key, "run") == newer(readable)

    fleet.redis.hset(key, "run", readable)  # As it is to a newer worker.
    fleet.run()
    assert fleet.desk.effects(case) == ESCALATED
    assert len(told(fleet)) == 1


def test_after_a_rollback_a_newer_standing_is_kept_as_a_copy_and_its_case_goes_on(make):
    fleet = make()
    case = fleet.vague()
    fleet.run()
    stored = newer(fleet.redis.hget(keys.CASE_STATES, case.id))
    fleet.redis.hset(keys.CASE_STATES, case.id, stored)
    fleet.desk.reply(case, "Es la IMP-0042.")
    fleet.run(60, every=5)
    assert fleet.redis.hget(keys.CASE_STATES, case.id) == stored

    fleet.sleep(DEPLOY_SECONDS - 60)
    fleet.run(90, until=lambda: case.state == "resolved")
    assert case.state == "resolved"
    assert (copies(fleet), len(told(fleet))) == ([stored], 1)


@GARBAGE
def test_a_waiting_case_whose_standing_is_damaged_still_goes_to_a_person_in_time(make, garbage):
    fleet = make(waiting_hours=0.03)
    case = fleet.vague()
    fleet.run()
    fleet.redis.hset(keys.CASE_STATES, case.id, garbage)
    assert fleet.store.case_states.listed("waiting") == []
    fleet.run(150, every=5, until=lambda: case.escalations)

    assert len(case.escalations) == len(told(fleet)) == 1
    assert copies(fleet) == [garbage]


@pytest.mark.parametrize("garbage", ["{", None])
def test_a_case_whose_place_in_the_backlog_is_damaged_is_admitted_with_the_rest(make, garbage):
    fleet = make()
    (case, _), (other, _) = fleet.outage(), fleet.outage()
    fleet.redis.zadd(keys.BACKLOG, {case.id: 0})
    if garbage:
        fleet.redis.hset(keys.BACKLOG_ENTRIES, case.id, garbage)
    fleet.run()

    assert [fleet.desk.effects(each) for each in (case, other)] == [RESOLVED, RESOLVED]


def test_a_damaged_watermark_survey_and_history_stop_nothing(make):
    fleet = make()
    first, _ = fleet.outage()
    fleet.run()
    fleet.redis.hset(keys.WATERMARKS, mapping=dict.fromkeys(fleet.redis.hkeys(keys.WATERMARKS), "{"))
    fleet.redis.set(keys.FULL_SCAN, "{")
    fleet.redis.lpush(keys.FINISHED_RUNS.of(first.id), "{")
    assert [run.ending for run in fleet.store.archive.runs(first.id)] == ["resolved"]
    second, _ = fleet.outage()
    fleet.run()

    assert [run.entry.row.id for run in fleet.store.archive.latest()] == [second.id]
    assert len(told(fleet)) == 1
    assert all(0 < fleet.redis.ttl(key) <= 7 * 86_400 for key in fleet.redis.keys("kf:unreadable:*"))


def test_a_damaged_tally_does_not_stop_the_end_of_a_run(make):
    fleet = make()
    tally = keys.TALLY.of(int(fleet.now // 3600))
    fleet.redis.hset(tally, "escalated", "garbage")
    case = fleet.request()

    fleet.run()

    assert (len(case.escalations), fleet.store.runs.in_flight()) == (1, set())
    assert (fleet.redis.hget(tally, "escalated"), len(fleet.store.archive.runs(case.id))) == ("1", 1)
