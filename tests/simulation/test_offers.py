"""When the fleet may not act alone it probes, and a technician's word runs the fix, once."""

import pytest

from judgement.judge import Judge
from shared.run.offers import Answer
from shared.verdict import Briefing, Offer, Referral, Repair, Similar
from tests.simulation.fleet import ESCALATED, OFFERED, PRINTER, RESOLVED
from tests.simulation.request_office import GRANT, FormJudge, RequestOffice

ACCEPTED = ["claim", "comment", *RESOLVED[1:]]


class DoubtingJudge(Judge):
    """It is never sure of a repair, and takes "Espere" for a withdrawal."""

    def judge(self, case, spent):
        if any("Espere" in each.text for each in case.comments):
            return Referral(reason="withdrawn"), spent
        verdict, usage = super().judge(case.model_copy(update={"comments": ()}), spent)
        if isinstance(verdict, Repair):
            verdict = Offer(runbook=verdict.runbook, params=verdict.params, confidence=0.6, unexplained="el camión")
        return verdict, usage


def doubting(fleet):
    fleet.judge_type = DoubtingJudge
    fleet.start()
    return fleet


def offered(fleet):
    case, printer = doubting(fleet).outage()
    fleet.run(6)
    assert fleet.desk.effects(case) == OFFERED
    return case, printer


def on_offer(fleet):
    return [each.entry.row.id for each in fleet.store.case_states.listed("offered")]


def answer(fleet, case, choice, reason=""):
    read, offer = fleet.client.case(case.id), fleet.store.case_states.get(case.id).offer
    given = Answer(offer=offer.id, choice=choice, by="marta", comments=len(read.comments), reason=reason)
    fleet.store.backlog.wake(fleet.store.case_states.get(case.id).entry.row, answer=given)
    fleet.run(10)


def settle(fleet):
    """Long enough for a desk on which a note changes nothing that a poll can see."""
    fleet.run(6)
    fleet.sleep(130)
    fleet.run(10)


@pytest.mark.parametrize("loses_redis", [False, True])
def test_a_technicians_word_runs_the_offered_fix_once(fleet, loses_redis):
    case, printer = offered(fleet)
    assert (len(fleet.workshop.probes), fleet.workshop.fixes) == (1, {})
    assert all(each in fleet.written(case) for each in (f"restart({printer})", "con fallo", "«el camión»"))
    if loses_redis:
        fleet.lose_redis()
        fleet.run(10)
    assert on_offer(fleet) == [case.id]

    fleet.desk.note(case, "#Ejecutar")
    fleet.workshop.meanwhile = lambda: fleet.desk.note(case, "#run")
    settle(fleet)

    assert fleet.desk.effects(case) == OFFERED + ACCEPTED
    assert (case.state, fleet.workshop.fixes, on_offer(fleet)) == ("resolved", {printer: 1}, [])
    assert [(each.act, each.source) for each in fleet.workshop.reported] == [("accept", "desk_note")]


def test_a_technicians_note_turns_a_repair_into_an_offer(make):
    fleet = make()
    case, printer = fleet.outage()
    fleet.desk.note(case, "Lo reviso por la tarde.")
    fleet.run(6)
    assert (fleet.desk.effects(case), fleet.workshop.fixes) == (OFFERED, {})
    assert "Lea antes: «Lo reviso por la tarde.»" in fleet.written(case)

    answer(fleet, case, "run")

    assert (case.state, fleet.workshop.fixes) == ("resolved", {printer: 1})
    assert "aceptada por marta" in fleet.written(case)


def test_an_offer_that_the_desk_has_cut_short_can_still_be_accepted(make):
    fleet = make({"field_limit": 200})
    case, printer = offered(fleet)
    assert "…" in str(case.notes)

    fleet.desk.note(case, "#run")
    settle(fleet)

    assert (case.state, fleet.workshop.fixes) == ("resolved", {printer: 1})


def test_only_a_technicians_bare_word_after_the_offer_accepts_it(fleet):
    case, _ = doubting(fleet).outage()
    fleet.desk.note(case, "#ejecutar")
    fleet.run(6)
    fleet.desk.reply(case, "#ejecutar")
    fleet.desk.note(case, "No pongan #ejecutar todavía")
    settle(fleet)

    assert (fleet.desk.effects(case), fleet.workshop.fixes, on_offer(fleet)) == (OFFERED, {}, [case.id])


def test_a_failed_fix_is_not_run_again_on_the_same_word(fleet):
    case, printer = offered(fleet)
    fleet.workshop.incurable.add(printer)
    fleet.desk.note(case, "#run")
    settle(fleet)
    fleet.lose_redis()
    settle(fleet)

    assert fleet.desk.effects(case) == [*OFFERED, "claim", "comment", "diagnosis", "escalate"]
    assert (fleet.workshop.fixes, [kind for kind, _ in fleet.alerts]) == ({printer: 1}, ["offer_not_run"])


def test_an_operators_acceptance_outlasts_an_outage_of_the_gateway(make):
    fleet = make()
    case, printer = offered(fleet)
    fleet.workshop.down = True
    answer(fleet, case, "run")
    fleet.run(40)
    assert not fleet.workshop.fixes

    fleet.workshop.down = False
    fleet.run(120, until=lambda: case.state == "resolved")

    assert (case.state, fleet.workshop.fixes) == ("resolved", {printer: 1})


@pytest.mark.parametrize("operation", ["claim", "comment", "diagnosis", "changeStatus"])
def test_an_accepted_offer_outlives_a_crash(make, operation):
    fleet = make()
    case, printer = offered(fleet)
    fleet.kill_after(operation)
    fleet.desk.note(case, "#run")
    fleet.run(60)

    assert (fleet.desk.effects(case), fleet.workshop.fixes) == (OFFERED + ACCEPTED, {printer: 1})


@pytest.mark.parametrize(
    "change",
    [
        lambda desk, case: desk.reply(case, "Espere, no la toque."),
        lambda desk, case: desk.edit(case, description="La impresora IMP-0777 no imprime."),
    ],
    ids=["withdrawn", "another target"],
)
def test_an_offer_lapses_when_the_case_asks_for_something_else(make, change):
    fleet = make()
    case, _ = offered(fleet)
    change(fleet.desk, case)
    fleet.run(6)
    assert on_offer(fleet) == []

    fleet.desk.note(case, "#ejecutar")
    settle(fleet)

    assert not fleet.workshop.fixes
    assert fleet.desk.effects(case).count("escalate") == 2


def test_what_is_said_after_the_acceptance_makes_it_an_offer_again(make):
    fleet = make()
    case, _ = offered(fleet)
    fleet.desk.note(case, "#ejecutar")
    fleet.desk.note(case, "Mejor después de las cinco.")
    settle(fleet)

    assert (fleet.desk.effects(case), fleet.workshop.fixes) == (OFFERED * 2, {})
    assert "ya no vale" in fleet.written(case)
    assert [kind for kind, _ in fleet.alerts] == ["offer_not_run"]


def test_a_declined_offer_stays_declined(fleet):
    case, _ = offered(fleet)
    answer(fleet, case, "decline", "Es el tóner")
    fleet.lose_redis()
    fleet.desk.note(case, "#ejecutar")
    settle(fleet)

    assert fleet.desk.effects(case) == OFFERED * 2
    assert "Es el tóner" in fleet.written(case)
    assert (fleet.workshop.fixes, on_offer(fleet)) == ({}, [])


def test_a_declined_offer_goes_back_to_its_group_under_nobodys_name(make):
    fleet = make({"release_keeps_assignee": True})
    case, _ = offered(fleet)
    case.group = 3
    answer(fleet, case, "decline")

    assert (case.state, case.assignee, case.group) == ("open", None, 3)


def test_a_declined_offer_is_not_moved_on_a_desk_that_hides_its_group(make):
    fleet = make(desk={"fields": {"group": "absent"}})
    case, _ = offered(fleet)
    case.group = 3
    answer(fleet, case, "decline")

    assert (fleet.desk.effects(case)[-1], case.group) == ("release", 3)


@pytest.mark.parametrize("way", ["note", "note and a lost Redis", "operator"])
def test_an_accepted_fix_does_not_resolve_a_case_that_asks_for_more(make, way):
    fleet = make()
    case = fleet.desk.add("Impresora", "La impresora IMP-0042 no imprime. Además instalen Visio.")
    fleet.run(6)
    assert "el resto queda para un técnico" in fleet.written(case)
    if way == "note and a lost Redis":
        fleet.lose_redis()
    if way == "operator":
        answer(fleet, case, "run")
    else:
        fleet.desk.note(case, "#run")
    settle(fleet)

    assert fleet.desk.effects(case) == [*OFFERED, "claim", "comment", "diagnosis", "escalate"]
    assert (case.state, fleet.workshop.fixes, fleet.alerts) == ("open", {"IMP-0042": 1}, [])
    assert "instalen Visio" in case.diagnoses[0]["diagnosis"]


def test_an_accepted_fix_waits_while_a_technician_has_the_case_parked(fleet):
    case, printer = offered(fleet)
    fleet.desk.note(case, "#run")
    fleet.desk.edit(case, state="waiting")
    settle(fleet)
    settle(fleet)
    assert (fleet.desk.effects(case), [kind for kind, _ in fleet.alerts]) == (OFFERED, ["offer_not_run"])

    fleet.desk.edit(case, state="open")
    settle(fleet)

    assert (case.state, fleet.workshop.fixes) == ("resolved", {printer: 1})


def test_an_operators_acceptance_does_not_overrule_a_later_parking(make):
    fleet = make()
    case, _ = offered(fleet)
    fleet.desk.edit(case, state="waiting")
    answer(fleet, case, "run")

    assert (case.state, fleet.workshop.fixes, on_offer(fleet)) == ("waiting", {}, [case.id])


def test_a_word_on_a_case_that_was_parked_already_runs_the_fix(fleet):
    case, printer = offered(fleet)
    fleet.desk.edit(case, state="waiting")
    settle(fleet)
    fleet.desk.note(case, "#run")
    settle(fleet)

    assert (case.state, fleet.workshop.fixes) == ("resolved", {printer: 1})


def test_the_fix_can_be_run_with_the_case_left_open(make):
    fleet = make()
    case, printer = offered(fleet)
    answer(fleet, case, "run_and_leave_open")

    assert (case.state, fleet.workshop.fixes, on_offer(fleet)) == ("open", {printer: 1}, [])
    assert "Reparado y verificado. El caso queda abierto" in fleet.written(case)


def test_a_note_is_no_approval_and_its_acceptance_outlasts_the_wait(fleet):
    case, printer = offered(fleet)
    fleet.workshop.risky.add(printer)
    fleet.desk.note(case, "#ejecutar")
    settle(fleet)
    fleet.desk.note(case, "#ejecutar")
    fleet.lose_redis()
    settle(fleet)
    assert (fleet.workshop.fixes, [each.status for each in fleet.workshop.requested]) == ({}, ["pending"])

    fleet.workshop.decide("approved")
    fleet.run(10)

    assert (case.state, fleet.workshop.fixes) == ("resolved", {printer: 1})


def test_an_offered_request_still_goes_to_its_approver(make):
    fleet = make()
    fleet.workshop, fleet.judge_type, fleet.runbooks[GRANT.name] = RequestOffice(), FormJudge, GRANT
    fleet.start()
    case = fleet.desk.add("Acceso", "Necesito acceso a la carpeta compartida.\nGrupos=Ventas")
    fleet.desk.note(case, "Pregunté a su jefa.")
    fleet.run(6)
    assert (fleet.desk.effects(case), fleet.workshop.approvals()) == (OFFERED, [])

    fleet.desk.note(case, "#ejecutar")
    fleet.run(10)
    assert (case.state, fleet.workshop.approvals()[0].status) == ("open", "pending")

    fleet.workshop.decide("approved")
    fleet.run(10)
    assert case.state == "resolved"


def test_a_word_on_a_case_that_a_technician_holds_raises_an_alert(make):
    fleet = make()
    case, _ = offered(fleet)
    fleet.desk.take_over(case)
    fleet.desk.note(case, "#ejecutar")
    settle(fleet)

    assert ([kind for kind, _ in fleet.alerts], fleet.workshop.fixes, on_offer(fleet)) == (["offer_not_run"], {}, [])


def test_nothing_is_offered_if_the_probe_sees_no_fault(make):
    fleet = doubting(make())
    case, printer = fleet.outage()
    fleet.workshop.healthy.add(printer)
    fleet.run(6)

    assert (fleet.desk.effects(case), on_offer(fleet)) == (ESCALATED, [])
    assert f"status({printer}): correcto" in fleet.written(case)


def test_a_runbook_with_no_fix_only_reports_its_probe(make):
    fleet = make()
    fleet.runbooks["printer"] = PRINTER.model_copy(update={"fix": []})
    fleet.start()
    case, printer = fleet.outage()
    fleet.run(6)

    assert (fleet.desk.effects(case), fleet.workshop.fixes, on_offer(fleet)) == (ESCALATED, {}, [])
    assert f"status({printer}): con fallo" in fleet.written(case)


def test_a_case_with_nothing_to_add_can_be_left_unclaimed(make):
    fleet = make(handover={"leave_unclaimed": True})
    chair, (outage, _) = fleet.request(), fleet.outage()
    settle(fleet)

    assert (fleet.desk.effects(chair), fleet.desk.effects(outage)) == ([], RESOLVED)


@pytest.mark.parametrize(
    ("text", "alert", "group"),
    [
        ("Sale humo de la impresora y huele a quemado.", "danger", 2),
        ("Abrí un enlace de phishing.", "security_incident", 3),
    ],
)
def test_a_danger_or_a_security_incident_goes_to_its_group_with_an_alert(make, text, alert, group):
    fleet = make(handover={"danger_group": 2, "security_group": 3, "leave_unclaimed": True})
    case = fleet.desk.add("Ayuda", text)
    fleet.run(6)

    assert (case.group, [kind for kind, _ in fleet.alerts]) == (group, [alert])


def test_a_hand_over_leads_with_what_closed_a_similar_case_and_says_it_once(make):
    closed = [
        Similar(number=f"2025-00000{n}", subject="Silla", group=3, outcome=outcome, score=0.7)
        for n, outcome in enumerate(["Se cambió la rueda.", "Se cambió la rueda.", "Se pidió otra a Compras."])
    ]

    class InformedJudge(Judge):
        def brief(self, case, verdict, spent, *, investigate):
            return Briefing(similar=closed), spent

    fleet = make()
    fleet.judge_type = InformedJudge
    fleet.start()
    case = fleet.desk.add("Silla rota", "La silla perdió una rueda.")
    fleet.run(6)

    lead = "Pruebe primero lo que resolvió el caso 2025-000000 (Silla): «Se cambió la rueda.»"
    rest = ["Así se cerraron casos parecidos:", "- 2025-000002 (Silla) → Se pidió otra a Compras."]
    assert (case.diagnoses[0]["summary"], case.diagnoses[0]["diagnosis"].splitlines()) == (lead, [lead, *rest])
