"""After the desk is restored from a backup, every case is worked as what it now is."""

import pytest

from shared.case import Row
from shared.ownership import is_same_case, may_be_row_of
from tests.simulation.fleet import ESCALATED, OFFERED, RESOLVED

FILED = 1_800_000_025.0


@pytest.mark.parametrize(
    ("facts", "same"),
    [
        ({"state": "closed", "requester": "otra@example.org", "version": 1}, True),
        ({"created": None}, True),
        ({"number": "7"}, True),
        ({"created": FILED - 25}, False),
        ({"created": FILED + 1}, False),
        ({"created": FILED + 3_600}, False),
        ({"number": "2027-000007"}, False),
        ({"id": 8}, False),
    ],
)
def test_a_case_is_told_from_another_only_by_what_nobody_edits(facts, same):
    before = Row(id=7, number="2026-000007", created=FILED, version=9)
    after = before.model_copy(update=facts)

    assert is_same_case(before, after) == is_same_case(after, before) == same


def test_a_listing_may_leave_out_the_seconds():
    case = Row(id=7, number="7", created=FILED)

    assert may_be_row_of(Row(id=7, number="7", created=FILED - 25), case)
    assert not may_be_row_of(Row(id=7, number="7", created=FILED + 35), case)


def restore(fleet, backup):
    fleet.desk.restore(backup)
    fleet.desk.ledger.clear()


def restores_announced(fleet):
    return sum(kind == "desk_restored" for kind, _ in fleet.alerts)


def awaiting_approval(fleet):
    case, printer = fleet.outage()
    fleet.workshop.risky.add(printer)
    return case


def test_new_cases_under_known_ids_are_worked_as_new_and_inherit_no_past(fleet):
    backup = fleet.desk.back_up()
    old = [fleet.outage()[0], fleet.request(), fleet.vague(), awaiting_approval(fleet)]
    fleet.run()
    restore(fleet, backup)
    new = [fleet.outage()[0] for _ in old]
    fleet.run()

    assert [case.id for case in new] == [case.id for case in old]
    assert [fleet.desk.effects(case) for case in new] == [RESOLVED] * 4
    assert [[run.ending for run in fleet.store.archive.runs(case.id)] for case in new] == [["resolved"]] * 4
    assert (fleet.workshop.reopened, restores_announced(fleet)) == ([], 1)
    assert not fleet.store.case_states.listed("approval") + fleet.store.case_states.listed("waiting")


@pytest.mark.parametrize("state", ["new", "open"])
def test_cases_that_went_back_are_worked_again_and_none_counts_as_reopened(fleet, state):
    (outage, _), request, vague = fleet.outage(state=state), fleet.request(state=state), fleet.vague(state=state)
    backup = fleet.desk.back_up()
    fleet.run()
    restore(fleet, backup)
    fleet.run()

    assert (fleet.desk.effects(request), vague.state) == (ESCALATED, "waiting")
    assert fleet.desk.effects(outage) and fleet.last_run(outage).terms.hand_over is None
    assert (fleet.workshop.reopened, restores_announced(fleet)) == ([], 1)


def test_a_lone_hand_over_that_went_back_is_noticed_each_time(fleet):
    case = fleet.request(state="open", age=60)
    backup = fleet.desk.back_up()
    fleet.run()
    for restores in (1, 2):
        restore(fleet, backup)
        fleet.run(800, every=100, until=lambda: case.escalations and not fleet.store.runs.in_flight())

        assert (fleet.desk.effects(case), restores_announced(fleet)) == (ESCALATED, restores)


def test_a_case_that_went_back_and_was_edited_past_its_old_version_is_not_taken_for_reopened(fleet):
    case, _ = fleet.outage()
    backup = fleet.desk.back_up()
    fleet.run()
    restore(fleet, backup)
    for group in (2, 3) * 4:
        fleet.desk.change_group(case, group)
    fleet.run()

    assert fleet.desk.effects(case) and (fleet.last_run(case).terms.hand_over, fleet.workshop.reopened) == (None, [])


def test_a_case_that_went_back_to_the_middle_of_its_run_is_not_taken_for_reopened(make):
    fleet, backups = make(), []
    case, _ = fleet.outage()
    fleet.desk.before("diagnosis", lambda: backups.append(fleet.desk.back_up()))
    fleet.run()
    restore(fleet, backups[0])
    fleet.desk.expire(case)
    fleet.run()

    assert fleet.desk.effects(case) and (fleet.last_run(case).terms.hand_over, fleet.workshop.reopened) == (None, [])


def test_a_case_that_went_back_is_found_below_the_first_page(make):
    fleet = make()
    deep = fleet.request(age=9_000)
    for age in range(110):
        fleet.request(state="working", assignee="Marta Quintero", age=1_000 + age)
    backup = fleet.desk.back_up()
    fleet.run()
    for case in list(fleet.desk.cases.values())[1:20]:
        fleet.desk.note(case, "Lo veo mañana.")
    fleet.run()
    restore(fleet, backup)
    fleet.run(40)

    assert fleet.desk.effects(deep) == ESCALATED


def test_cases_that_the_restore_removed_leave_the_operators_lists_and_their_ids_bring_no_second_alert(fleet):
    fleet.request()
    backup = fleet.desk.back_up()
    fleet.vague(), awaiting_approval(fleet)
    fleet.run()
    restore(fleet, backup)
    fleet.run()
    assert not fleet.store.case_states.listed("approval") + fleet.store.case_states.listed("waiting")

    later = fleet.request()
    fleet.run()
    assert (fleet.desk.effects(later), restores_announced(fleet)) == (ESCALATED, 1)


def test_a_requeue_of_the_old_case_does_not_overrule_a_note_on_the_new_one(fleet):
    backup = fleet.desk.back_up()
    old = fleet.request()
    fleet.desk.note(old, "Pueden seguir.")
    fleet.run()
    fleet.store.halts.begin("paused", "Paused.")
    fleet.requeue(old)
    restore(fleet, backup)
    new, _ = fleet.outage()
    fleet.desk.note(new, "No reiniciar.")
    fleet.store.halts.resume()
    fleet.run()

    assert (fleet.desk.effects(new), fleet.workshop.fixes) == (OFFERED, {})


@pytest.mark.parametrize("another_case", [True, False])
def test_a_run_in_flight_hides_nothing_and_writes_nothing_of_the_old_case(fleet, another_case):
    backup = fleet.desk.back_up()
    case = fleet.request()
    backup = backup if another_case else fleet.desk.back_up()

    def meanwhile():
        fleet.sleep(2)
        fleet.desk.restore(backup)
        if another_case:
            fleet.outage()

    fleet.desk.before("diagnosis", meanwhile)
    fleet.run(30)

    now = fleet.desk.cases[case.id]
    assert (len(now.diagnoses), len(now.solutions), len(now.escalations)) == (1, another_case, not another_case)
    assert restores_announced(fleet) == 1


def test_a_case_that_is_really_reopened_is_no_restore(fleet):
    case, _ = fleet.outage()
    fleet.run()
    fleet.desk.edit(case, state="new", assignee=None)
    fleet.run()

    assert (fleet.workshop.reopened, restores_announced(fleet)) == ([case.number], 0)


def test_a_run_that_ends_after_the_restore_was_noticed_brings_no_second_alert(make):
    fleet = make()
    backup = fleet.desk.back_up()
    fleet.outage()

    def restored_and_noticed_by_another_worker():
        fleet.sleep(2)
        restore(fleet, backup)
        fleet.outage()
        assert fleet.store.restores.notice(fleet.store.clock(), known_at=0)
        fleet.sleep(1)

    fleet.desk.before("release", restored_and_noticed_by_another_worker)
    fleet.run(30)

    assert restores_announced(fleet) == 0
