"""A request's life on the desk: each of its endings, what people do while it waits, and crashes at every step."""

import re
import time

import pytest

from tests.simulation.fleet import ESCALATED, RESOLVED
from tests.simulation.request_office import GRANT, FormJudge, RequestOffice

APPROVAL = ["claim", "diagnosis", "requestApproval", "release"]
DAY = 86_400
VENTAS = ("ana.ruiz", "Ventas")
OF_REPAIRS = re.compile(r"fallo|repar|sonda", re.IGNORECASE)


def with_requests(fleet):
    fleet.workshop, fleet.judge_type = RequestOffice(), FormJudge
    fleet.runbooks[GRANT.name] = GRANT
    fleet.start()
    return fleet


@pytest.fixture
def fleet(make, habits):
    return with_requests(make(habits))


def pass_time(fleet, seconds):
    """Quicker than running all the while. What falls due meanwhile is done at the end."""
    fleet.sleep(seconds)
    fleet.run(5)


@pytest.fixture
def office(fleet):
    return fleet.workshop


def ask(fleet, *lines, **facts):
    case = fleet.desk.add("Acceso", "\n".join(["Necesito acceso a la carpeta compartida.", *lines]), **facts)
    fleet.run(5)
    return case


def decide(fleet, status):
    fleet.workshop.decide(status)
    fleet.run(5)


def day_after(fleet, days):
    return time.strftime("%Y-%m-%d", time.gmtime(fleet.now + days * DAY))


def waiting_for(fleet, wait):
    """A case that waits for an approver, for its day or for a pick."""
    more = {"approval": "", "scheduled": f"Desde={day_after(fleet, 3)}", "unclear": "Para=Juan Pérez"}[wait]
    case = ask(fleet, "Grupos=Ventas", more)
    if wait == "scheduled":
        decide(fleet, "approved")
    assert listed(fleet, wait) == [case.id]
    return case


def end_wait(fleet, case, wait):
    if wait == "unclear":
        fleet.workshop.pick(case.number, "jperez2")
        fleet.run(5)
    if wait == "scheduled":
        fleet.sleep(3 * DAY)
        fleet.run(5)
    else:
        decide(fleet, "approved")


def listed(fleet, listing):
    return [each.entry.row.id for each in fleet.store.case_states.listed(listing)]


def notes(fleet, case):
    return [each for each in fleet.desk.effects(case) if each not in ("claim", "release", "changeStatus", "heartbeat")]


def prose(fleet, case):
    """What a person reads of the fleet's writes. The name of the operation that the desk approves is not prose."""
    return fleet.written(case).replace("run_repair", "")


def at_gateway(fleet):
    office = fleet.workshop
    still_open = [each for each in office.approvals() if each.status in ("pending", "approved")]
    return [*still_open, *office.scheduled(now=fleet.now), *office.unclear()]


every_wait = pytest.mark.parametrize("wait", ["approval", "scheduled", "unclear"])


def test_the_note_says_who_is_asked_for_what_and_that_nothing_has_changed(fleet, office):
    case = ask(fleet, "Grupos=Ventas", requester="ana.ruiz@example.org")

    said = fleet.written(case)
    assert "ana.ruiz: Ventas. Pendiente. Aprobación pedida por correo a Olga Prat (olga.prat)." in said
    assert "No se ha cambiado nada" in said
    assert "kleefleet approve" not in said
    assert (office.contexts[0].requester, office.contexts[0].subject) == ("ana.ruiz@example.org", "Acceso")
    assert "Grupos=Ventas" in office.contexts[0].excerpt


def test_with_nobody_to_ask_the_note_sends_for_an_operator(fleet, office):
    office.approver = None
    case = ask(fleet, "Grupos=Ventas")

    assert f"kleefleet approve {case.number}" in fleet.written(case)


def test_an_approved_request_is_resolved_in_a_requests_words_and_with_no_extra_write(make):
    fleet = with_requests(make())
    case = ask(fleet, "Grupos=Ventas,Compras")
    decide(fleet, "approved")

    assert (case.state, fleet.desk.effects(case)) == ("resolved", APPROVAL + RESOLVED)
    assert "ana.ruiz: Compras. Hecho y comprobado. Aprobado por Olga Prat (olga.prat)." in fleet.written(case)
    assert not OF_REPAIRS.search(prose(fleet, case))
    assert (list(fleet.workshop.granted.values()), fleet.workshop.recorded) == ([1, 1], [case.number])


@pytest.mark.parametrize(
    ("status", "said"),
    [("denied", "Denegado por Olga Prat (olga.prat): «No es de su área»"), ("expired", "Nadie dio la aprobación")],
)
def test_without_approval_it_is_handed_over_and_says_why(fleet, office, status, said):
    case = ask(fleet, "Grupos=Ventas")
    decide(fleet, status)

    assert (len(case.escalations), office.granted, len(office.mails)) == (1, {}, 1)
    assert said in fleet.written(case)
    assert "No se ha cambiado nada" in case.diagnoses[-1]["diagnosis"]
    assert not OF_REPAIRS.search(prose(fleet, case))


@pytest.mark.parametrize(
    ("lines", "rest"),
    [(["Grupos=Ventas,Compras"], "Compras. No se hizo. Denegado por"), (["Grupos=Ventas", "Además=un ratón"], "ratón")],
)
def test_the_approved_part_is_done_and_the_rest_handed_over(fleet, office, lines, rest):
    office.denied.add("Compras")
    case = ask(fleet, *lines)
    decide(fleet, "approved")

    assert (case.state, len(case.escalations), office.granted) == ("open", 1, {VENTAS: 1})
    assert "Ventas. Hecho y comprobado." in fleet.written(case)
    assert rest in fleet.written(case)
    assert "unrecorded_fix" not in dict(fleet.alerts)


@pytest.mark.parametrize(
    ("group", "requester", "said"),
    [
        ("Ventas", "ana@example.org", "ya estaba así"),
        ("Admins", "ana@example.org", "no está permitido. (it is privileged)"),
        ("Compras", "alguien@otra.example", "no figura en el directorio"),
    ],
)
def test_what_cannot_be_asked_for_is_handed_over_at_once(fleet, office, group, requester, said):
    office.members.add(VENTAS)
    case = ask(fleet, f"Grupos={group}", requester=requester)

    assert (fleet.desk.effects(case), office.mails, at_gateway(fleet)) == (ESCALATED, [], [])
    assert said in fleet.written(case)
    assert not OF_REPAIRS.search(prose(fleet, case))


def test_the_answer_to_a_question_completes_the_request(fleet):
    case = ask(fleet)
    assert case.state == "waiting"
    fleet.desk.reply(case, "Grupos=Ventas")
    pass_time(fleet, 70)
    decide(fleet, "approved")

    assert case.state == "resolved"


def test_an_urgent_request_asks_its_approver_and_so_does_one_that_becomes_urgent(fleet):
    urgent, other = ask(fleet, "Grupos=Ventas", priority=4), ask(fleet, "Grupos=Compras")
    fleet.desk.edit(other, priority=4)
    fleet.run(5)

    assert listed(fleet, "approval") == [urgent.id, other.id]


@every_wait
@pytest.mark.parametrize("loses_redis", [False, True])
def test_a_mere_comment_costs_no_note_mail_or_alert(fleet, office, wait, loses_redis):
    case = waiting_for(fleet, wait)
    before = notes(fleet, case), list(office.mails), case.state
    if loses_redis:
        fleet.lose_redis()
    fleet.desk.reply(case, "Gracias, quedo atenta.")
    pass_time(fleet, 70)

    assert (notes(fleet, case), office.mails, case.state) == before
    assert (listed(fleet, wait), fleet.alerts) == ([case.id], [])
    end_wait(fleet, case, wait)
    assert (case.state, list(office.granted.values())) == ("resolved", [1])


@pytest.mark.parametrize("wait", ["approval", "scheduled"])
def test_asking_for_something_else_needs_a_new_approval(fleet, office, wait):
    case = waiting_for(fleet, wait)
    fleet.desk.reply(case, f"Grupos=Compras\nDesde={day_after(fleet, 0)}")
    pass_time(fleet, 70)

    assert [each.status for each in office.requested] == ["expired", "pending"]
    assert "Compras. Pendiente." in fleet.written(case)
    decide(fleet, "approved")
    assert (case.state, office.granted) == ("resolved", {("ana.ruiz", "Compras"): 1})


@every_wait
@pytest.mark.parametrize(
    ("act", "handed_over"),
    [
        (lambda desk, case: desk.reply(case, "Ya no lo necesito."), True),
        (lambda desk, case: desk.note(case, "No dar este acceso."), True),
        (lambda desk, case: desk.take_over(case), False),
        (lambda desk, case: desk.edit(case, state="closed"), False),
    ],
    ids=["withdrawn", "a technician's note", "taken", "closed"],
)
def test_the_gateway_forgets_a_request_that_the_case_no_longer_wants(fleet, office, wait, act, handed_over):
    case = waiting_for(fleet, wait)
    act(fleet.desk, case)
    fleet.sleep(1_800)  # No poll shows a closed case, so it is found when it is next read.
    fleet.run(5)

    assert (at_gateway(fleet), listed(fleet, wait), office.granted) == ([], [], {})
    assert (len(case.escalations), "ya no se ejecutará" in fleet.written(case)) == (handed_over, handed_over)


@every_wait
def test_so_it_does_if_the_case_was_closed_while_redis_was_empty(fleet, wait):
    case = waiting_for(fleet, wait)
    fleet.lose_redis()
    fleet.desk.edit(case, state="closed")
    pass_time(fleet, 0)
    pass_time(fleet, 130)

    assert at_gateway(fleet) == []


@every_wait
def test_a_withdrawal_reaches_a_gateway_that_was_down(fleet, office, wait):
    case = waiting_for(fleet, wait)
    office.down = True
    fleet.desk.reply(case, "Ya no lo necesito.")
    fleet.desk.edit(case, description="Ya no lo necesito.")
    pass_time(fleet, 70)
    office.down = False
    pass_time(fleet, 400)

    assert (at_gateway(fleet), len(case.escalations)) == ([], 1)


def test_consent_does_not_overrule_a_technicians_note(fleet, office):
    case = waiting_for(fleet, "approval")
    fleet.desk.note(case, "No dar este acceso.")
    decide(fleet, "approved")

    assert (office.granted, len(case.escalations), at_gateway(fleet)) == ({}, 1, [])


def test_a_note_that_an_operator_overruled_stays_overruled_until_the_day(fleet):
    case = waiting_for(fleet, "scheduled")
    fleet.desk.note(case, "Equipo ya preparado.")
    fleet.desk.change_group(case, 3)
    pass_time(fleet, 70)
    fleet.requeue(case)
    fleet.run(5)
    decide(fleet, "approved")
    end_wait(fleet, case, "scheduled")

    assert case.state == "resolved"


def test_a_scheduled_case_shows_its_day_and_waits_for_it_whatever_is_lost(fleet, office):
    day = day_after(fleet, 3)
    case = waiting_for(fleet, "scheduled")
    assert case.state == "waiting"
    assert f"Aprobado por Olga Prat (olga.prat).\nFecha en que se aplica: {day}." in fleet.written(case)
    effects = fleet.desk.effects(case)

    for _ in range(2):
        fleet.sleep(DAY)
        fleet.run(5)
        fleet.lose_redis()
        fleet.start()
        fleet.run(5)
    assert (fleet.desk.effects(case), listed(fleet, "scheduled"), office.granted) == (effects, [case.id], {})

    fleet.lose_redis()
    fleet.sleep(DAY)
    fleet.run(5)
    assert (case.state, office.granted, len(office.mails)) == ("resolved", {VENTAS: 1}, 1)


def test_an_unclear_name_lists_its_candidates_and_asks_no_approver(fleet, office):
    case = waiting_for(fleet, "unclear")

    assert (case.state, office.mails) == ("waiting", [])
    assert "«Juan Pérez» puede ser: Juan Pérez (jperez); Juan Pérez (jperez2)." in fleet.written(case)


def test_the_requester_can_settle_an_unclear_name(fleet, office):
    case = waiting_for(fleet, "unclear")
    fleet.desk.reply(case, "Para=jperez")
    pass_time(fleet, 70)
    decide(fleet, "approved")

    assert (case.state, office.granted) == ("resolved", {("jperez", "Ventas"): 1})


def test_a_name_that_nobody_picks_is_handed_over_in_time(fleet):
    case = waiting_for(fleet, "unclear")
    fleet.sleep(3.9 * 3600)
    fleet.run(5)
    assert case.escalations == []
    fleet.sleep(400)
    fleet.run(5)

    assert (len(case.escalations), at_gateway(fleet)) == (1, [])


def test_an_urgent_case_with_an_unclear_name_goes_to_a_person_with_the_candidates(fleet):
    case = ask(fleet, "Grupos=Ventas", "Para=Juan Pérez", priority=4)

    assert fleet.desk.effects(case) == ESCALATED
    assert "jperez2" in fleet.written(case)


def test_a_directory_that_is_down_holds_up_no_other_case_and_costs_no_claims(fleet, office):
    office.directory_down = True
    case = ask(fleet, "Grupos=Ventas")
    outage, _ = fleet.outage()
    fleet.run(5)
    assert outage.state == "resolved"
    for _ in range(4):
        pass_time(fleet, 310)
    assert fleet.desk.effects(case).count("claim") <= 1

    office.directory_down = False
    fleet.run(5)
    assert listed(fleet, "approval") == [case.id]


def test_shadow_mode_records_who_would_be_asked(make):
    fleet = with_requests(make(shadow=True))
    case = ask(fleet, "Grupos=Ventas")

    assert (fleet.desk.effects(case), fleet.workshop.mails) == ([], [])
    assert "Se pediría la aprobación a Olga Prat (olga.prat)" in fleet.last_run(case).plan[0].diagnosis


@pytest.mark.parametrize("loses_redis", [False, True])
@pytest.mark.parametrize("operation", ["claim", "diagnosis", "requestApproval", "comment", "changeStatus", "release"])
def test_a_crash_at_any_write_grants_once_and_asks_once(make, operation, loses_redis):
    fleet = with_requests(make(desk={"lease_minutes": 1}))
    office = fleet.workshop
    answer = fleet.desk.answer
    case = fleet.desk.add("Acceso", f"Grupos=Ventas\nPara=Juan Pérez\nDesde={day_after(fleet, 3)}")
    moves = {
        "unclear": lambda: office.pick(case.number, "jperez2"),
        "approval": lambda: office.decide("approved"),
        "scheduled": lambda: fleet.sleep(3 * DAY),
        "resolved": lambda: None,
    }

    for ending, move in moves.items():
        fleet.kill_after(operation)
        fleet.run(5)
        if loses_redis:
            fleet.lose_redis()
        fleet.desk.answer = answer
        for _ in range(2):
            pass_time(fleet, 70)
        assert case.state == {"approval": "open", "resolved": "resolved"}.get(ending, "waiting")
        assert ending == "resolved" or listed(fleet, ending) == [case.id]
        move()

    assert (office.granted, office.mails, case.escalations) == ({("jperez2", "Ventas"): 1}, [case.number], [])
    assert notes(fleet, case).count("comment") == 2
