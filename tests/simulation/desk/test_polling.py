import pytest

from practice.records import TECHNICIAN
from scheduler.main import Scheduler
from tests.simulation.fleet import ESCALATED

DAY = 86_400


def claimed(fleet):
    return [call.case for call in fleet.desk.calls("claim")]


def technicians_cases(fleet, count, **facts):
    return [fleet.request(assignee=TECHNICIAN, state="working", **facts) for _ in range(count)]


def test_work_goes_by_priority_then_sla_then_age(make):
    fleet = make()
    young, old = fleet.request(age=60), fleet.request(age=600)
    due_late, due_soon = (fleet.request(sla_due=fleet.now + hours * 3600) for hours in (9, 1))
    urgent = fleet.request(priority=4)
    fleet.run()

    assert claimed(fleet) == [case.id for case in (urgent, due_soon, due_late, old, young)]


def test_an_urgent_case_overtakes_a_backlog(make):
    fleet = make({"per_minute": 600})
    for _ in range(200):
        fleet.request()
    fleet.run(15)
    urgent, filed = fleet.request(priority=4), fleet.now
    fleet.run(15)

    assert fleet.desk.calls("claim", urgent)[0].at - filed < 10
    assert len(fleet.store.backlog) > 100


def test_todays_case_does_not_wait_behind_the_old_ones_at_go_live(make):
    fleet = make({"per_minute": 60})
    old = [fleet.request(age=3 * DAY + n, priority=3, sla_due=fleet.now - DAY) for n in range(150)]
    fleet.run(90)
    today, filed = fleet.request(priority=1), fleet.now
    fleet.run(60)

    assert fleet.desk.calls("claim", today)[0].at - filed < 45
    assert len(fleet.store.backlog) > len(old) / 2


def test_old_cases_drain_however_many_new_ones_wait(make):
    fleet = make({"per_minute": 600})
    old = {fleet.request(age=3 * DAY).id for _ in range(10)}
    for _ in range(80):
        fleet.request()
    fleet.run(30)

    assert len(old.intersection(claimed(fleet)[:20])) == 5
    assert old <= set(claimed(fleet)[:40])


def test_a_steady_poll_is_one_request_even_when_every_date_ties(fleet):
    technicians_cases(fleet, 450)
    fleet.run(30)
    before = len(fleet.desk.calls("cases"))
    fleet.run(20)

    assert len(fleet.desk.calls("cases")) - before <= 10


def test_a_case_that_ties_with_hundreds_of_others_is_found(fleet):
    fleet.run(5)
    technicians_cases(fleet, 250)
    case = fleet.request()
    technicians_cases(fleet, 250)
    fleet.run()

    assert fleet.desk.effects(case) == ESCALATED


@pytest.mark.parametrize("shows_totals", [True, False])
def test_an_old_case_under_many_newer_ones_is_found_at_start(make, shows_totals):
    fleet = make({"shows_totals": shows_totals})
    case = fleet.request(age=30 * DAY)
    technicians_cases(fleet, 350, age=DAY)
    fleet.run()

    assert fleet.desk.effects(case) == ESCALATED


def test_a_date_from_the_future_hides_no_later_case(make):
    fleet = make()
    technicians_cases(fleet, 150, age=DAY)
    technicians_cases(fleet, 1, age=-365 * DAY)
    fleet.run()
    burst = [fleet.request() for _ in range(130)]
    fleet.run(8)

    assert len(fleet.store.backlog) + len({*claimed(fleet), *fleet.store.runs.in_flight()}) == len(burst)


@pytest.mark.parametrize(("shows_totals", "seconds"), [(True, 240), (False, 3_700)])
def test_a_full_pass_finds_what_no_poll_shows(make, shows_totals, seconds):
    fleet = make({"shows_totals": shows_totals})
    technicians_cases(fleet, 150)
    fleet.run(30)
    imported = fleet.request(age=30 * DAY)
    fleet.run(seconds, every=120 if seconds > 600 else 20)

    assert fleet.desk.effects(imported) == ESCALATED


def test_the_operator_narrows_the_scope_by_group_category_type_and_age(make, habits):
    fleet = make(habits, scope={"groups": [2, 3], "categories": [1], "types": ["Incidente"], "max_age_days": 7})
    inside = [fleet.request(group=2), fleet.request(group=3)]
    fleet.request(group=4)
    fleet.request(group=2, category=5)
    fleet.request(group=2, type="Requerimiento")
    fleet.request(group=2, age=20 * DAY)
    fleet.run(30)

    assert sorted(claimed(fleet)) == [case.id for case in inside]


def test_a_pause_stops_claims_and_resume_goes_on(fleet):
    fleet.store.halts.begin("paused", "Paused by an operator.")
    case = fleet.request()
    fleet.run(30)
    assert not claimed(fleet)

    fleet.store.halts.resume()
    fleet.run()
    assert fleet.desk.effects(case) == ESCALATED


def test_two_schedulers_poll_no_more_than_one(make):
    fleet = make()
    fleet.run(15)
    second = Scheduler(fleet.settings, fleet.store, fleet.client)
    second.poll()
    before = len(fleet.desk.calls("cases"))
    for _ in range(20):
        fleet.sleep(1)
        fleet.scheduler.poll()
        second.poll()

    assert len(fleet.desk.calls("cases")) - before == 10


def test_polls_take_a_few_percent_of_a_small_limit_that_is_in_use(make):
    fleet = make({"per_minute": 60})
    cases = [fleet.request() for _ in range(8)]
    fleet.run(until=lambda: fleet.desk.calls("claim"))
    before = len(fleet.desk.calls("cases"))
    fleet.run(120, until=lambda: all(case.escalations for case in cases))

    assert len(fleet.desk.calls("cases")) - before <= 5


def test_a_pilot_by_priority_and_client_lists_and_works_only_those(make, habits):
    fleet = make(habits, scope={"priorities": ["Baja", "Media"], "clients": ["ana@example.org"]})
    people = [(1, "ana"), (2, "ana"), (3, "ana"), (2, "mariana"), (2, "luis")]
    cases = [fleet.request(priority=priority, requester=f"{name}@example.org") for priority, name in people]
    fleet.run()

    assert [len(case.escalations) for case in cases] == [1, 1, 0, 0, 0]
    asked = {(call.query["priority"], call.query["client"]) for call in fleet.desk.calls("cases")}
    assert asked == {("Baja", "ana@example.org"), ("Media", "ana@example.org")}
