"""A fix starts on a fresh read, is written on its case, and resolves it only on a fresh, undisputed proof."""

import pytest

from shared.markers import marks
from shared.store.cases.runs import HeldRun
from tests.simulation.fleet import ESCALATED, RESOLVED
from workers.context import RunContext


def kinds(fleet):
    return [kind for kind, _ in fleet.alerts]


@pytest.mark.parametrize("step_in", ["take_over", "note", "close"])
def test_no_fix_starts_after_a_person_steps_in_during_a_slow_probe(fleet, step_in):
    case, _ = fleet.outage()
    fleet.workshop.probe_seconds = 7
    words = ["No la reinicien."] if step_in == "note" else []
    fleet.workshop.while_probing = lambda: getattr(fleet.desk, step_in)(case, *words)

    fleet.run(40)

    assert (len(fleet.workshop.probes), fleet.workshop.fixes, fleet.desk.claimed()) == (1, {}, [])


def test_a_slow_probe_costs_one_more_read_and_no_more_probes(fleet):
    case, printer = fleet.outage()
    fleet.workshop.probe_seconds = 40

    fleet.run(70)

    assert (fleet.desk.effects(case), len(fleet.workshop.probes)) == (RESOLVED, 1)
    assert (fleet.workshop.fixes, fleet.workshop.recorded, fleet.alerts) == ({printer: 1}, [case.number], [])


def test_a_technician_who_writes_during_the_fix_is_told_that_it_ran(fleet):
    case, printer = fleet.outage()
    fleet.workshop.seconds = 20
    fleet.workshop.meanwhile = lambda: fleet.desk.note(case, "No la reinicien.")

    fleet.run(60)

    assert fleet.desk.effects(case) == ["claim", "comment", "release"]
    assert f"Reparación restart({printer}): ejecutada" in fleet.written(case)
    assert fleet.alerts == []


@pytest.mark.parametrize("step_in", ["take_over", "close", "delete"])
def test_a_fix_whose_case_can_no_longer_be_written_to_is_alerted(fleet, step_in):
    case, printer = fleet.outage()
    fleet.workshop.seconds = 20
    fleet.workshop.meanwhile = lambda: getattr(fleet.desk, step_in)(case)

    fleet.run(60)

    alerted = [message for kind, message in fleet.alerts if kind == "unrecorded_fix"]
    assert len(alerted) == 1
    assert all(case.number in message and f"restart({printer})" in message for message in alerted)


def test_a_case_whose_diagnosis_always_fails_still_shows_its_fix(fleet):
    case, printer = fleet.outage()
    fleet.desk.inject("500", "diagnosis", times=100)

    fleet.run(400, until=lambda: case.escalations)

    assert f"restart({printer})" in case.escalations[0]["reason"]
    assert fleet.workshop.fixes == {printer: 1}


@pytest.mark.parametrize("moment", ["diagnosis", "solution", "changeStatus"])
@pytest.mark.parametrize("words", ["Sigue sin imprimir", "La impresora no imprime.", "igual que antes"])
def test_a_requester_who_disputes_the_proof_gets_a_person_whatever_the_probe_says(make, moment, words):
    fleet = make()
    case, printer = fleet.outage()
    fleet.desk.before(moment, lambda: fleet.desk.reply(case, words), case)

    fleet.run(30)

    assert (case.state, len(case.escalations), fleet.workshop.fixes) == ("open", 1, {printer: 1})


def test_thanks_after_the_proof_cost_a_fresh_probe_and_no_second_note(make):
    fleet = make()
    case, _ = fleet.outage()
    fleet.desk.before("solution", lambda: fleet.desk.reply(case, "Gracias."), case)

    fleet.run(30)

    assert (fleet.desk.effects(case), len(fleet.workshop.probes)) == (RESOLVED, 2)


@pytest.mark.parametrize("delay", ["429", "crash"])
@pytest.mark.parametrize("relapses", [False, True])
def test_a_proof_that_has_aged_is_probed_again(fleet, delay, relapses):
    case, printer = fleet.outage()
    if delay == "429":
        fleet.desk.inject("429", "changeStatus")
    else:
        fleet.kill_at("changeStatus")
    fleet.run(30, until=lambda: "changeStatus" in [call.op for call in fleet.desk.ledger] or case.solutions)
    fleet.sleep(60)
    if relapses:
        fleet.workshop.relapse(printer)

    fleet.run(120)

    assert fleet.desk.effects(case) == ([*RESOLVED[:3], *ESCALATED[1:]] if relapses else RESOLVED)
    assert (fleet.workshop.fixes, len(fleet.workshop.probes)) == ({printer: 1}, 2)


def test_a_resolution_whose_answer_was_lost_is_not_taken_back(fleet):
    case, printer = fleet.outage()
    fleet.kill_after("changeStatus")
    fleet.run(30, until=lambda: case.state == "resolved")
    fleet.sleep(60)
    fleet.workshop.relapse(printer)

    fleet.run(60)

    assert (fleet.last_run(case).ending, len(case.diagnoses), case.escalations) == ("resolved", 1, [])


def test_the_note_shows_every_probe(fleet):
    case, printer = fleet.outage()

    fleet.run()

    assert f"Sonda status({printer}): correcto «healthy» 3 veces" in case.solutions[0]["verification"]


def test_a_gateway_that_is_replaced_during_the_fix_is_noticed(fleet):
    case, printer = fleet.outage()
    fleet.workshop.seconds = 20
    fleet.run(30, until=lambda: fleet.workshop.fixes)
    fleet.sleep(21)
    fleet.workshop.forget_everything()

    fleet.run(30)

    assert (kinds(fleet), fleet.workshop.fixes) == (["gateway_changed"], {printer: 1})
    assert "No se sabe cómo terminó" in case.escalations[0]["reason"]
    assert f"restart({printer})" in fleet.written(case)


def test_two_gateways_that_take_turns_are_alerted(fleet):
    for boot in ("first", "second", "first"):
        assert fleet.alerts == []
        fleet.workshop.boot = boot
        fleet.outage()
        fleet.run()

    assert kinds(fleet) == ["gateway_changed"]


@pytest.mark.parametrize("trouble", [{"down": True}, {"runbooks": ()}], ids=str)
def test_only_cases_that_need_a_repair_wait_for_the_gateway(fleet, trouble):
    vars(fleet.workshop).update(trouble)
    outages = [fleet.outage(priority=4)[0] for _ in range(40)]
    request, vague = fleet.request(), fleet.vague()

    fleet.run(40)

    assert (fleet.desk.effects(request), vague.state) == (ESCALATED, "waiting")
    assert not [case for case in outages if fleet.desk.effects(case)]
    assert set(kinds(fleet)) == {"gateway_down"}
    vars(fleet.workshop).update(down=False, runbooks=("printer",))
    fleet.run(120, until=lambda: all(case.state == "resolved" for case in outages) and not fleet.desk.claimed())
    assert [fleet.desk.effects(case) for case in outages] == [RESOLVED] * 40


def test_a_hand_over_fills_every_field_of_its_diagnosis(fleet):
    case = fleet.request()

    fleet.run()

    assert all(
        case.diagnoses[0][name] for name in ("summary", "diagnosis", "root_cause", "actions_performed", "evidence")
    )


def test_no_fix_starts_on_a_read_whose_first_request_is_old(make):
    fleet = make({"comments_in_detail": None})
    case, _ = fleet.outage()
    fleet.workshop.probe_seconds = 7

    def take_over_during_a_slow_part():
        fleet.desk.take_over(case)
        fleet.sleep(12)

    fleet.workshop.while_probing = lambda: fleet.desk.before("comments", take_over_during_a_slow_part, case)
    fleet.run(60)

    assert (fleet.workshop.fixes, fleet.desk.claimed()) == ({}, [])


@pytest.mark.parametrize("probe_seconds", [0, 5])
def test_repairs_finish_under_a_low_rate_limit_on_a_desk_that_is_read_in_parts(make, probe_seconds):
    fleet = make({"per_minute": 30, "comments_in_detail": None})
    cases = [fleet.outage()[0] for _ in range(5)]
    fleet.workshop.seconds, fleet.workshop.probe_seconds = 6, probe_seconds

    fleet.run(900, every=4, until=lambda: all(case.state == "resolved" for case in cases))

    assert [case.state for case in cases] == ["resolved"] * 5
    assert list(fleet.workshop.fixes.values()) == [1] * 5


def test_a_desk_that_cannot_say_whether_a_resolution_landed_does_not_excuse_a_fresh_probe(make):
    fleet = make()
    case, printer = fleet.outage()
    fleet.kill_at("changeStatus")
    fleet.run(30, until=lambda: case.solutions)
    fleet.sleep(60)
    fleet.workshop.relapse(printer)
    for deps in fleet.workers:
        deps.desk.took_effect = lambda request_id: None

    fleet.run(120)

    assert case.state != "resolved" and len(case.escalations) == 1


def test_an_hours_outage_of_the_desk_before_the_fix_does_not_make_the_fix_overdue(make):
    fleet = make()
    case, _ = fleet.outage()
    fleet.workshop.probe_seconds, fleet.workshop.seconds = 7, 6
    fleet.workshop.while_probing = lambda: setattr(fleet.desk.habits, "enabled", False)
    fleet.run(20)
    fleet.sleep(3_700)
    fleet.desk.habits.enabled = True

    fleet.run(200, every=5, until=lambda: case.state == "resolved")

    assert (case.state, case.escalations) == ("resolved", [])


def test_a_restart_of_the_gateway_during_a_slow_read_is_not_taken_for_two_gateways(make):
    fleet = make()
    case, _ = fleet.outage()
    fleet.workshop.probe_seconds = 7

    def restart():
        fleet.workshop.forget_everything()
        fleet.workshop.probe_seconds, fleet.workshop.while_probing = 0, lambda: None
        fleet.workers[0].cleared_fixes.has_come_back("second")  # Another thread clears its fix meanwhile.

    fleet.workers[0].cleared_fixes.has_come_back("first")
    fleet.workshop.while_probing = lambda: fleet.desk.before("case", restart, case)
    fleet.run(40)

    assert (case.state, kinds(fleet)) == ("resolved", [])


def test_a_new_mark_is_later_than_the_last_one_even_if_the_clock_went_back(make):
    fleet = make()
    case = fleet.request()
    fleet.run()
    (first,) = marks(fleet.client.case(case.id))
    context = RunContext(fleet.workers[0], HeldRun(fleet.store.runs, 1, 1, fleet.last_run(case).entry))
    context.seen, context.clock = fleet.client.case(case.id), lambda: first.at - 60

    assert str(context.new_mark("escalated")) > str(first)
