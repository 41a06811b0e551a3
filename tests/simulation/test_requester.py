"""What reaches the requester under each of the desk's policies, and what ends the wait for their answer."""

import pytest

from practice.records import Remark
from tests.simulation.fleet import ESCALATED, PRINTER, RESOLVED, WAITING
from tests.simulation.request_office import GRANT, FormJudge, RequestOffice

HOUR = 3600


def public(case):
    return [each.text for each in case.comments if each.role == "agent" and not each.internal]


def allowing(make, habits=None, mode="allow", **settings):
    return make({**(habits or {}), "high_risk_mode": mode}, public_comments=True, **settings)


def settle(fleet):
    """Long enough for a desk on which a note changes nothing that a poll can see."""
    fleet.run(6)
    fleet.sleep(70)
    fleet.run(10)


@pytest.mark.parametrize("loses_redis", [False, True])
def test_the_requester_is_asked_and_then_told_in_the_runbooks_words(make, habits, loses_redis):
    fleet = allowing(make, {**habits, "shows_authors_role": False})
    fleet.runbooks["printer"] = PRINTER.model_copy(update={"done": "Reiniciamos la cola de {printer}."})
    case = fleet.vague()
    fleet.run(8)
    if loses_redis:
        fleet.lose_redis()
        fleet.run(10)
    assert (case.state, fleet.store.case_states.get(case.id).question_sent) == ("waiting", True)

    quoted = "\n".join(f"> {line}" for line in public(case)[0].splitlines())
    fleet.desk.reply(case, f"Es la IMP-0042.\n\nEl lunes, Soporte <mesa@example.org> escribió:\n{quoted}")
    settle(fleet)

    asked, told = public(case)
    assert (case.state, "¿Cuál es el código" in asked) == ("resolved", True)
    assert "Reiniciamos la cola de IMP-0042." in told
    assert not any(word in asked + told for word in ("kleefleet", "restart", "status"))


@pytest.mark.parametrize("trouble", ["crash", "lost_redis", "thanks"])
def test_the_requester_is_told_once(make, trouble):
    fleet = allowing(make)
    case, printer = fleet.outage()
    if trouble == "thanks":
        fleet.desk.before("changeStatus", lambda: fleet.desk.reply(case, "Muchas gracias."))
    else:
        fleet.kill_after("comment")
    fleet.run(10, until=lambda: public(case))
    if trouble == "lost_redis":
        fleet.lose_redis()
        fleet.start()
        fleet.run(HOUR, every=120)
    fleet.run(40)

    [told] = public(case)
    assert (case.state, fleet.workshop.fixes) == ("resolved", {printer: 1})
    assert all(each in told for each in (PRINTER.title, PRINTER.cause, printer))


def test_nothing_is_said_in_public_of_a_fix_that_is_not_proved(make):
    fleet = allowing(make)
    (failed, printer), other = fleet.outage(), fleet.request()
    fleet.workshop.incurable.add(printer)
    fleet.run(8)

    assert [fleet.desk.effects(case) for case in (failed, other)] == [ESCALATED] * 2


def test_a_request_that_asks_for_more_tells_what_was_done_and_what_was_not(make):
    fleet = allowing(make)
    fleet.workshop, fleet.judge_type, fleet.runbooks = RequestOffice(), FormJudge, {GRANT.name: GRANT}
    fleet.workshop.runbooks = (GRANT.name,)
    fleet.start()
    case = fleet.desk.add("Acceso", "Grupos=Ventas\nAdemás=un teclado")
    fleet.run(8)
    assert public(case) == []

    fleet.workshop.decide("approved")
    fleet.run(15)

    [told] = public(case)
    assert all(each in told for each in ("Ventas", "Un técnico atenderá el resto"))
    assert len(case.escalations) == 1


@pytest.mark.parametrize(("mode", "setting"), [("deny", True), ("allow", False), ("approval", False)])
def test_unless_both_sides_agree_the_writes_are_the_fewest(make, mode, setting):
    fleet = make({"high_risk_mode": mode}, public_comments=setting)
    (fixed, _), vague = fleet.outage(), fleet.vague()
    fleet.run(8)

    assert (fleet.desk.effects(fixed), fleet.desk.effects(vague), public(vague)) == (RESOLVED, WAITING, [])


def test_under_approval_each_message_is_put_to_a_person_and_none_is_tried(make, habits):
    fleet = allowing(make, habits, "approval")
    (fixed, printer), vague = fleet.outage(), fleet.vague()
    fleet.run(8)

    assert (fixed.state, vague.state, [call.code for call in fleet.desk.calls("comment")]) == (
        "resolved",
        "waiting",
        [None],
    )
    for case, words in ((fixed, printer), (vague, "¿Cuál es el código")):
        [request] = case.approvals
        assert (request["operation"], words in request["payload"]["message"]) == ("public_comment", True)
        assert fleet.desk.effects(case)[-2:] == ["requestApproval", "release"]
    assert "Se pidió autorización para enviar" in vague.notes[0]

    fleet.lose_redis()
    fleet.desk.reply(vague, "Es la IMP-0042.")
    settle(fleet)
    assert vague.state == "resolved"


def test_a_refused_message_is_put_to_a_person_and_the_case_is_still_resolved(make):
    fleet = allowing(make)
    case, _ = fleet.outage()
    fleet.desk.before("comment", lambda: setattr(fleet.desk.habits, "high_risk_mode", "deny"))
    fleet.run(8)

    assert (case.state, fleet.desk.effects(case)) == ("resolved", [*RESOLVED[:-1], "requestApproval", "release"])
    assert [call.code for call in fleet.desk.calls("comment")] == ["APPROVAL_REQUIRED"]


@pytest.mark.parametrize("mode", ["deny", "allow"])
def test_closing_is_asked_for_once_and_never_done(make, mode):
    fleet = make({"high_risk_mode": mode}, ask_to_close=True)
    (case, _), (refused, _), other = fleet.outage(), fleet.outage(), fleet.request()
    fleet.desk.inject("500", "requestApproval", refused, times=None)
    fleet.run(40)
    fleet.lose_redis()
    fleet.run(10)

    [request] = case.approvals
    assert (request["operation"], request["payload"]["to_status"]) == ("close", "Cerrado")
    assert (case.state, refused.state, fleet.desk.effects(refused), other.approvals) == (
        "resolved",
        "resolved",
        RESOLVED,
        [],
    )


@pytest.mark.parametrize("zone", [-5, 0, 9])
def test_no_case_is_parked_past_its_sla_in_whatever_zone_the_desk_writes(make, zone):
    fleet = make({"shape": "spanish", "utc_offset_hours": zone})
    fleet.request()
    fleet.run(6)
    late, due = fleet.vague(sla_due=fleet.now - 60), fleet.vague(sla_due=fleet.now + 2 * HOUR)
    fleet.run(6)
    assert (fleet.desk.effects(late), fleet.desk.effects(due)) == (ESCALATED, WAITING)
    assert all(each in fleet.written(late) for each in ("SLA", "¿Cuál es el código"))

    fleet.run(1.45 * HOUR, every=150)
    assert due.state == "waiting"
    fleet.run(0.1 * HOUR, every=60)
    assert len(due.escalations) == 1


@pytest.mark.parametrize(("mode", "step"), [("allow", "Ya se le preguntó"), ("deny", "Pregunte al solicitante")])
def test_a_technician_is_told_whether_an_unanswered_question_ever_reached_the_requester(make, mode, step):
    fleet = allowing(make, {}, mode)
    case = fleet.vague(sla_due=fleet.now + 0.6 * HOUR)
    fleet.run(6)
    fleet.run(0.2 * HOUR, every=60)

    assert case.diagnoses[0]["diagnosis"].startswith(step)


def test_a_question_that_a_technician_passes_on_gets_its_full_time(fleet):
    case = fleet.vague()
    fleet.run(3 * HOUR, every=900)
    assert not fleet.store.case_states.get(case.id).question_sent

    fleet.desk.note(case, "Hola, ¿cuál es el código de la impresora? ¿Es la IMP-0007?", internal=False)
    fleet.run(3 * HOUR, every=900)
    assert (fleet.store.case_states.get(case.id).question_sent, fleet.desk.effects(case)) == (True, WAITING)

    fleet.run(2 * HOUR, every=900)
    assert (len(case.escalations), fleet.workshop.fixes) == (1, {})


@pytest.mark.parametrize(
    ("notes", "state"),
    [
        (["imp-0042"], "resolved"),
        (["La llamé: es la IMP-0042, pero no la toquen hasta las tres."], "open"),
        (["No reiniciar nada hoy.", "IMP-0042"], "open"),
        (["Puede ser la IMP-0042 o la IMP-0043."], "waiting"),
        (["Le dejé un mensaje."], "waiting"),
    ],
)
def test_a_technicians_bare_answer_is_acted_on_and_one_with_more_words_is_offered(make, notes, state):
    fleet = make()
    case = fleet.vague()
    fleet.run(6)
    for text in notes:
        fleet.desk.note(case, text)
    settle(fleet)
    assert (case.state, bool(fleet.workshop.fixes)) == (state, state == "resolved")

    if state == "open":
        fleet.lose_redis()
        fleet.desk.note(case, "#ejecutar")
        settle(fleet)
        assert (case.state, fleet.workshop.fixes) == ("resolved", {"IMP-0042": 1})


def test_nobody_else_passes_for_the_fleet_by_quoting_its_message(make):
    fleet = allowing(make, {"shows_authors_role": False})
    case = fleet.vague()
    fleet.run(6)
    case.comments.append(Remark(fleet.now, "requester", "Raúl Soto", f"No la reinicien.\n{public(case)[0]}", False))

    assert [each.by for each in fleet.client.case(case.id).comments] == ["fleet", "fleet", "other"]
