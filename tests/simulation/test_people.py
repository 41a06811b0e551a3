"""Nothing is done over a person's edit."""

import pytest

from practice.records import SERVICE, TECHNICIAN
from tests.simulation.fleet import ESCALATED, OFFERED, RESOLVED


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

    for deps in fleet.workers:

        def slowly(*given, judge=deps.judge.judge):
            fleet.desk.note(case, "Lo tomo yo, no reinicien nada.")
            fleet.sleep(6)
            return judge(*given)

        deps.judge.judge = slowly
    fleet.run(60)

    assert fleet.desk.effects(case) == ["claim", "release"]
    assert not fleet.workshop.fixes


def test_a_technicians_earlier_note_means_no_repair(fleet):
    case, _ = fleet.outage()
    fleet.desk.note(case, "No reiniciar: hay una nómina en la cola 🔥")
    fleet.run()

    assert fleet.desk.effects(case) == OFFERED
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


def test_an_answer_is_taken_up_on_a_desk_that_moves_the_case_on_by_itself(fleet):
    case = fleet.vague()
    fleet.run()
    case.state = "working"
    fleet.desk.reply(case, "Es la IMP-0042.")
    fleet.run()

    assert case.state == "resolved"


@pytest.mark.parametrize(
    ("edit", "state"), [({"description": "La IMP-0042 no imprime."}, "resolved"), ({"priority": 4}, "open")]
)
def test_a_waiting_case_is_taken_up_when_it_is_edited_or_made_urgent(fleet, edit, state):
    case = fleet.vague()
    fleet.run()
    fleet.desk.edit(case, **edit)
    fleet.run()

    assert case.state == state


@pytest.mark.parametrize("state", ["waiting", "working"])
def test_a_state_that_a_person_sets_between_two_runs_stands(fleet, state):
    case, _ = fleet.outage()
    fleet.desk.inject("500", "diagnosis", times=4)
    fleet.run(until=lambda: fleet.desk.calls("release"))
    fleet.desk.edit(case, state=state)
    fleet.run(60)

    assert (case.state, fleet.desk.effects(case)) == (state, ["claim", "release"])


def test_a_failed_run_does_not_make_the_fleet_forget_that_a_case_was_reopened(fleet):
    case, _ = fleet.outage()
    fleet.run()
    fleet.desk.inject("500", "diagnosis", times=4)
    fleet.desk.reopen(case)
    fleet.run(60)

    assert (case.state, len(case.solutions), len(case.escalations)) == ("open", 1, 1)


def test_a_failed_claim_does_not_swallow_the_requesters_answer(fleet):
    case = fleet.vague()
    fleet.run()
    fleet.desk.inject("500", "claim", times=4)
    fleet.desk.reply(case, "Es la IMP-0042.")
    fleet.run(60)

    assert case.state == "resolved"


def test_an_escalation_whose_retries_took_long_is_not_sent_over_an_edit(fleet):
    case = fleet.request()
    fleet.desk.inject("cut_before", "escalate")
    fleet.desk.before("escalate", lambda: (fleet.sleep(15), fleet.desk.edit(case, state="waiting")))
    fleet.run(60)

    assert (case.state, case.escalations) == ("waiting", [])


def test_a_note_that_the_approver_never_saw_stops_the_repair(fleet):
    case, printer = fleet.outage()
    fleet.workshop.risky.add(printer)
    fleet.run()
    fleet.workshop.paused = True
    fleet.workshop.decide("approved")
    fleet.run(120)
    fleet.desk.note(case, "No hagan nada: hay un cierre contable en curso.")
    fleet.workshop.paused = False
    fleet.run()

    assert (len(case.escalations), fleet.workshop.fixes) == (1, {})


def test_a_renamed_service_identity_is_learned_again_and_loses_no_case(make):
    fleet = make()
    fleet.store.desk_traits.learn_identity("Its old name")
    case, _ = fleet.outage()
    fleet.run(30)

    assert case.state == "resolved"


def test_an_edit_between_the_question_and_the_wait_does_not_repeat_the_question(fleet):
    case = fleet.vague()
    fleet.desk.before("changeStatus", lambda: fleet.desk.edit(case, priority=3))
    fleet.run()

    assert (case.state, len(case.notes)) == ("waiting", 1)


def test_a_mark_that_somebody_types_or_quotes_is_not_the_fleets(fleet):
    typed = fleet.desk.add("Silla [kleefleet:escalated:ffffffffffff]", "Necesito una silla.")
    quoted, _ = fleet.outage()
    fleet.desk.note(quoted, "No reiniciar. Vi esto: [kleefleet:waiting:1a3185c544c]")
    fleet.run()

    assert [fleet.desk.effects(case) for case in (typed, quoted)] == [ESCALATED, OFFERED]


@pytest.mark.parametrize("event", ["take_over", "expire"])
def test_the_fleet_learns_its_name_only_from_a_claim_just_made(make, event):
    fleet = make()
    fleet.outage()
    fleet.run()
    case, _ = fleet.outage()
    fleet.workshop.meanwhile = lambda: (fleet.store.desk_traits.doubt_identity(), getattr(fleet.desk, event)(case))
    fleet.run()

    assert fleet.store.desk_traits.identity() == SERVICE
    assert len(case.diagnoses) <= 1
