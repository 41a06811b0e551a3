"""A note's first line is what its technician must do or know first, and no line leads them astray."""

from judgement.judge import Judge
from shared.verdict import Briefing, Referral, Similar
from tests.simulation.test_attachments import attach, reading
from tests.simulation.test_offers import doubting

CLOSED = Similar(number="2025-000001", subject="No imprime", group=3, outcome="Se reinició la cola.", score=0.7)


class InformedJudge(Judge):
    def brief(self, case, verdict, spent, *, investigate):
        return Briefing(similar=(CLOSED,)), spent


def informed(fleet):
    fleet.judge_type = InformedJudge
    fleet.start()
    return fleet


def diagnosis(case):
    return case.diagnoses[-1]["diagnosis"].splitlines()


def test_an_objection_comes_before_the_way_to_accept_and_no_later_note_hides_it(make):
    fleet = make()
    case, _ = fleet.outage()
    fleet.desk.note(case, "NO reiniciar")
    fleet.desk.note(case, "Avisé a Compras.")
    fleet.run(6)

    first, second, *_ = case.notes[0].splitlines()
    assert (first, "#ejecutar" in second) == ("Lea antes: «NO reiniciar» «Avisé a Compras.»", True)


def test_a_probe_that_was_run_on_a_guess_is_called_one(make):
    fleet = doubting(make())
    case, printer = fleet.outage()
    fleet.workshop.healthy.add(printer)
    fleet.run(6)

    guess = f"Procedimiento que podría corresponder: Cola de impresión detenida ({printer})"
    assert {guess, "Lea antes: «el camión»"} <= set(diagnosis(case))


def test_a_case_that_a_file_calls_off_names_the_file_and_suggests_no_fix(make):
    fleet = informed(reading(make))
    case = attach(fleet.outage()[0], {"nota.txt": "Por favor no reinicien la impresora hasta el lunes."})
    fleet.run(6)

    assert diagnosis(case)[0].startswith("No cambie nada sin leer")
    assert ("nota.txt" in diagnosis(case)[-1], CLOSED.outcome in fleet.written(case)) == (True, False)


def test_a_cases_own_errors_come_before_what_solved_another(make):
    fleet = informed(reading(make))
    case = attach(fleet.desk.add("Adjunto el error"), {"app.log": "2027-01-04 10:00:00 ERROR sesión rechazada"})
    fleet.run(6)

    assert diagnosis(case)[0] == "Empiece por los errores de app.log, que están abajo."
    assert CLOSED.outcome in diagnosis(case)[-1]


class UnsureJudge(Judge):
    def judge(self, case, spent):
        return Referral(reason="ambiguous"), spent

    def brief(self, case, verdict, spent, *, investigate):
        return Briefing(similar=(CLOSED,), sources=("guia.md",)), spent


def test_a_request_leads_with_its_guide_a_fault_with_its_last_cure_and_neither_with_the_fleets_doubt(make):
    fleet = make()
    fleet.judge_type = UnsureJudge
    fleet.start()
    request, fault = fleet.request(type="Requerimiento"), fleet.vague(type="Incidente")
    fleet.run(6)

    assert "guia.md" in request.diagnoses[0]["summary"]
    assert CLOSED.outcome in fault.diagnoses[0]["summary"]
    assert not any("seguro" in line for case in (request, fault) for line in diagnosis(case))
