import pytest

from shared.gateway.client import Progress
from shared.gateway.schemas import RepairResult
from tests.simulation.fleet import ESCALATED, RESOLVED, WAITING

HOUR = 3600


def test_each_ending_costs_the_fewest_requests_once_the_desk_is_known(make):
    fleet = make()
    for _ in range(3):
        fleet.outage(), fleet.vague()
    fleet.run()
    (resolved, _), waiting, escalated = fleet.outage(), fleet.vague(), fleet.request()
    fleet.run(60)

    for case, writes in ((resolved, RESOLVED), (waiting, WAITING), (escalated, ESCALATED)):
        assert [call.op for call in fleet.desk.calls(None, case)] == ["case", *writes]


def test_the_stages_are_tasks_with_their_own_names(fleet):
    resolved, escalated = fleet.outage()[0], fleet.request()
    fleet.run()

    def tasks(case):
        return list(dict.fromkeys(hint.task for hint in fleet.delivered if hint.case_id == case.id))

    assert tasks(resolved) == ["claim", "analyse", "diagnose", "resolve"]
    assert tasks(escalated) == ["claim", "analyse", "diagnose", "escalate"]


@pytest.mark.parametrize("condition", ["healthy", "incurable"])
def test_without_proof_a_case_goes_to_a_person(fleet, condition):
    case, printer = fleet.outage()
    getattr(fleet.workshop, condition).add(printer)
    fleet.run(60)

    assert fleet.desk.effects(case) == ESCALATED
    assert ("Reparación" in case.diagnoses[0]["diagnosis"]) == (condition == "incurable")


def test_a_gateway_that_says_proved_and_shows_no_proof_resolves_nothing(fleet):
    fleet.workshop.repair = lambda *_, **__: Progress("first", RepairResult(outcome="proved"))
    case, _ = fleet.outage()
    fleet.run()

    assert fleet.desk.effects(case) == ESCALATED


@pytest.mark.parametrize("after", [0, 0.5, 1.5, 2.5, 100])
def test_a_waiting_case_is_finished_whenever_its_requester_answers(fleet, after):
    case = fleet.vague()
    fleet.run(until=lambda: fleet.desk.calls("release"))
    fleet.run(after)
    fleet.desk.reply(case, "Es la IMP-0042.")
    fleet.run()

    assert case.state == "resolved"
    assert fleet.workshop.fixes == {"IMP-0042": 1}


def test_an_out_of_office_reply_is_no_answer_and_silence_goes_to_a_person(make, habits):
    fleet = make(habits, waiting_hours=0.1)
    case = fleet.vague()
    fleet.run()
    fleet.desk.reply(case, "Respuesta automática: estoy de vacaciones hasta el 15.")
    fleet.run(300, every=10)

    assert fleet.desk.effects(case) == WAITING
    assert [each.note for each in fleet.store.case_states.listed("waiting")] == ["¿Cuál es el código de la impresora?"]
    fleet.run(90, every=10)
    assert "Nadie respondió" in case.escalations[0]["reason"]
    assert not fleet.store.case_states.listed("waiting")


def test_a_reply_that_raises_no_version_is_still_found(make):
    fleet = make({"replies_count": False})
    case = fleet.vague()
    fleet.run()
    fleet.desk.reply(case, "Es la IMP-0042.")
    fleet.run()

    assert case.state == "resolved"


def test_the_fleet_asks_only_once(fleet):
    case = fleet.vague()
    fleet.run()
    fleet.desk.reply(case, "No sé cuál es.")
    fleet.run()

    assert (len(case.notes), len(case.escalations)) == (1, 1)


@pytest.mark.parametrize("shows_role", [True, False])
def test_a_technician_who_passes_the_question_on_does_not_end_the_wait(make, shows_role):
    fleet = make({"shows_authors_role": shows_role})
    case = fleet.vague()
    fleet.run()
    fleet.desk.note(case, "Hola. ¿Cuál es el código de la impresora?", internal=False)
    fleet.run()
    assert case.state == "waiting"

    fleet.desk.reply(case, "Es la IMP-0042.")
    fleet.run()
    assert case.state == "resolved"


def test_an_urgent_case_is_not_left_waiting(fleet):
    case = fleet.vague(priority=4)
    fleet.run()

    assert fleet.desk.effects(case) == ESCALATED
    assert "¿Cuál es el código" in case.diagnoses[0]["diagnosis"]


@pytest.mark.parametrize(("status", "state"), [("approved", "resolved"), ("denied", "open"), ("expired", "open")])
def test_a_risky_repair_waits_for_the_decision(fleet, status, state):
    case, printer = fleet.outage()
    fleet.workshop.risky.add(printer)
    fleet.run(90)
    asked = "comment" if fleet.desk.habits.approvable else "requestApproval"
    assert fleet.desk.effects(case) == ["claim", "diagnosis", asked, "release"]
    assert not fleet.workshop.fixes

    fleet.workshop.decide(status)
    fleet.run()
    assert (case.state, bool(case.escalations)) == (state, state == "open")
    assert fleet.workshop.fixes[printer] == (status == "approved")


def test_a_refused_approval_name_is_paid_for_once(make):
    fleet = make({"approvable": frozenset({"close"})})
    for _ in range(3):
        fleet.workshop.risky.add(fleet.outage()[1])
    fleet.run()

    assert (len(fleet.desk.calls("requestApproval")), len(fleet.desk.calls("comment"))) == (1, 3)


def test_notes_are_cut_to_the_desks_size_limit_once_and_keep_their_mark(make):
    fleet = make({"field_limit": 150})
    first = fleet.vague()
    fleet.run()
    refusals = sum(call.status == 413 for call in fleet.desk.ledger)
    second = fleet.vague()
    fleet.run()

    assert first.state == second.state == "waiting"
    assert 0 < refusals == sum(call.status == 413 for call in fleet.desk.ledger)
    assert "[kleefleet:waiting:" in second.notes[0]


def test_a_reopened_case_goes_to_a_person_and_counts_against_its_runbook(fleet):
    case, printer = fleet.outage()
    fleet.run()
    fleet.desk.reopen(case, "Sigue sin imprimir.")
    fleet.run()

    assert fleet.desk.effects(case) == RESOLVED + ESCALATED
    assert (fleet.workshop.reopened, fleet.workshop.fixes[printer]) == ([case.number], 1)


def test_a_handed_over_case_is_never_taken_again_unless_requeued(fleet):
    case, printer = fleet.outage()
    fleet.workshop.incurable.add(printer)
    fleet.run()
    fleet.desk.note(case, "Lo miro mañana.")
    fleet.desk.reply(case, "¿Alguna novedad?")
    fleet.run(2 * HOUR, every=300)
    assert fleet.desk.effects(case) == ESCALATED

    fleet.workshop.incurable.clear()
    fleet.requeue(case)
    fleet.run()
    assert fleet.desk.effects(case) == ESCALATED + RESOLVED


def test_shadow_mode_records_what_it_would_do_and_going_live_does_it(make, habits):
    fleet = make(habits, shadow=True)
    cases = [fleet.outage()[0], fleet.vague(), fleet.request()]
    fleet.run(60)

    assert not fleet.desk.calls("POST")
    assert not fleet.workshop.fixes
    assert [fleet.last_run(case).ending for case in cases] == ["resolved", "waiting", "escalated"]
    assert len(fleet.desk.calls("case")) == 3

    fleet.settings = fleet.settings.model_copy(update={"shadow": False})
    fleet.start()
    fleet.run()
    assert [fleet.desk.effects(case) for case in cases] == [RESOLVED, WAITING, ESCALATED]


def test_notes_follow_the_language_setting(make):
    fleet = make(language="en")
    case = fleet.request()
    fleet.run()

    assert "The agent recognised none of its runbooks" in case.escalations[0]["reason"]


def test_with_public_comments_allowed_on_both_sides_the_fleet_asks_the_requester_itself(make):
    fleet = make({"high_risk_mode": "allow"}, public_comments=True)
    case = fleet.vague()
    fleet.run()
    assert not case.comments[0].internal

    fleet.desk.reply(case, f"Es la IMP-0042.\n\nEl lunes, Soporte <mesa@example.org> escribió:\n> {case.notes[0]}")
    fleet.run()
    assert case.state == "resolved"


def test_a_case_that_a_technician_reopens_for_themselves_is_counted_and_left_alone(fleet):
    case, _ = fleet.outage()
    fleet.run(2 * HOUR, every=600)
    fleet.desk.take_over(case)
    fleet.run(60)

    assert (fleet.desk.effects(case), fleet.workshop.reopened) == (RESOLVED, [case.number])


@pytest.mark.parametrize(
    ("reply", "state"), [("Funcionó, gracias.", "resolved"), ("No funcionó.", "open"), (None, "open")]
)
def test_advice_is_resolved_only_when_the_requester_confirms_it(make, tmp_path, reply, state):
    (tmp_path / "knowledge").mkdir()
    (tmp_path / "knowledge/firma.md").write_text(
        "# Cambiar la firma del correo\n\nPara cambiar la firma del correo, abra Ajustes, elija Firma y guarde."
    )
    fleet = make({"high_risk_mode": "allow"}, public_comments=True, waiting_hours=0.02)
    case = fleet.desk.add("Firma del correo", "¿Cómo cambio la firma del correo?")
    fleet.run()
    assert (case.state, case.notes[0].count("?")) == ("waiting", 1)

    if reply:
        fleet.desk.reply(case, reply)
    fleet.run(90)
    assert (case.state, len(case.escalations)) == (state, state == "open")
