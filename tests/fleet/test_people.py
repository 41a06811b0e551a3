"""Nothing is done over a person's edit."""

import pytest

from practice.records import TECHNICIAN
from tests.fleet.simulation import ESCALATED, RESOLVED


def test_cases_that_are_not_the_fleets_are_not_claimed(fleet):
    fleet.outage(assignee=TECHNICIAN, state="working")
    fleet.outage(assignee=TECHNICIAN, state="open")
    fleet.outage(state="waiting")
    fleet.outage(state="working")
    fleet.outage(state="resolved")
    fleet.run(60)

    assert fleet.desk.calls("cases")
    assert not fleet.desk.calls("POST")


def test_a_case_that_a_person_closes_while_it_is_in_the_backlog_is_not_claimed(fleet):
    case, _ = fleet.outage()
    fleet.desk.before("case", lambda: fleet.desk.close(case))
    fleet.run()

    assert not fleet.desk.calls("POST")


@pytest.mark.parametrize("known_desk", [False, True])
@pytest.mark.parametrize(
    ("act", "state"),
    [
        (lambda desk, case: desk.take_over(case), "working"),
        (lambda desk, case: desk.close(case), "closed"),
        (lambda desk, case: desk.edit(case, state="waiting"), "waiting"),
        (lambda desk, case: desk.note(case, "Lo tomo yo, no lo cierren."), "open"),
    ],
    ids=["takes over", "closes", "parks", "writes a note"],
)
def test_a_technician_who_steps_in_during_the_repair_has_the_last_word(fleet, act, state, known_desk):
    for _ in range(3 * known_desk):
        fleet.outage()
    fleet.run()
    case, _ = fleet.outage()
    fleet.workshop.meanwhile = lambda: act(fleet.desk, case)
    fleet.run(60)

    assert (case.state, case.lease) == (state, None)
    assert not {"changeStatus", "escalate"} & set(fleet.desk.effects(case))
    assert fleet.desk.effects(case).count("claim") == 1


def test_a_note_during_a_slow_judgement_stops_the_repair(fleet):
    case, _ = fleet.outage()

    for kit in fleet.kits:

        def slowly(*given, judge=kit.judge.judge):
            fleet.desk.note(case, "Lo tomo yo, no reinicien nada.")
            fleet.sleep(6)
            return judge(*given)

        kit.judge.judge = slowly
    fleet.run(60)

    assert fleet.desk.effects(case) == ["claim", "release"]
    assert not fleet.workshop.fixes


def test_a_technicians_earlier_note_means_no_repair(fleet):
    case, _ = fleet.outage()
    fleet.desk.note(case, "No reiniciar: hay una nómina en la cola 🔥")
    fleet.run()

    assert fleet.desk.effects(case) == ESCALATED
    assert not fleet.workshop.fixes


def test_a_requester_who_asks_for_more_during_the_repair_gets_a_person(fleet):
    case, _ = fleet.outage()
    fleet.workshop.meanwhile = lambda: fleet.desk.reply(case, "Además necesito acceso a la carpeta de contratos.")
    fleet.run()

    assert (case.state, len(case.escalations)) == ("open", 1)
    assert "ejecutada" in case.diagnoses[-1]["diagnosis"]


def test_a_group_that_a_person_set_mid_run_is_kept(fleet):
    case, printer = fleet.outage()
    fleet.workshop.incurable.add(printer)
    fleet.workshop.meanwhile = lambda: fleet.desk.change_group(case, 4)
    fleet.run()

    assert (case.group, fleet.desk.effects(case)) == (4, ESCALATED)


def test_an_escalation_that_waited_out_a_silence_is_not_sent_over_an_edit(fleet):
    case = fleet.request()
    fleet.desk.inject("429", "escalate", seconds=60)
    fleet.run(30)
    fleet.desk.edit(case, state="waiting")
    fleet.run(60)

    assert (case.state, case.lease, case.escalations) == ("waiting", None, [])


def test_a_deleted_case_is_dropped(fleet):
    case, _ = fleet.outage()
    fleet.workshop.meanwhile = lambda: fleet.desk.delete(case)
    fleet.run(60)

    assert not fleet.store.runs.in_flight()
    assert sum(call.code == "CASE_NOT_FOUND" for call in fleet.desk.ledger) == 1


def test_on_a_desk_that_does_not_count_notes_an_edit_is_not_mistaken_for_one(make):
    fleet = make({"own_writes_count": False, "versions_in_answers": False})
    for _ in range(3):
        fleet.outage()
    fleet.run()
    case, _ = fleet.outage()
    fleet.workshop.meanwhile = lambda: [fleet.desk.note(case, text) for text in ("Espera.", "No lo cierres.")]
    fleet.run()

    assert case.state == "open"


@pytest.mark.parametrize("habit", ["records_as_comments", "release_keeps_assignee", "heartbeats_count"])
def test_the_fleets_own_traces_are_not_taken_for_a_persons(make, habit):
    fleet = make({habit: True, "max_lease_minutes": 1})
    fleet.workshop.seconds = 45
    case = fleet.vague()
    fleet.run()
    fleet.desk.reply(case, "Es la IMP-0042.")
    fleet.run(70)

    assert fleet.desk.effects(case)[4:] == RESOLVED
