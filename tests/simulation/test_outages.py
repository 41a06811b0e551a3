"""An outage that no runbook covers is one incident, with one alert."""

from tests.simulation.fleet import ESCALATED

NOTED = ["claim", "comment", "escalate"]
REPORTS = (
    ("SAP caído", "No podemos entrar a SAP desde las nueve."),
    ("No carga SAP", "Se queda en blanco."),
    ("Error en SAP", "Al facturar sale un error de conexión."),
    ("SAP no responde", "Llevo media hora esperando."),
    ("SAP muy lento", "No abre ninguna transacción."),
    ("Falla SAP", "A nadie en compras le funciona."),
)


def one_by_one(fleet, texts, first=0):
    cases = []
    for n, text in enumerate(texts, first):
        cases.append(fleet.desk.add(*text, requester=f"persona{n}@example.org"))
        fleet.run(8)
    return cases


def test_every_look_alike_case_names_the_one_incident_and_the_first_get_one_note_more(fleet):
    first = one_by_one(fleet, REPORTS[:3])
    first[1].group = 3
    *later, unrelated = one_by_one(fleet, [*REPORTS[3:], ("La VPN no conecta", "Desde casa no conecta.")], 3)
    fleet.desk.edit(first[0], priority=3)
    fleet.run(30)

    incident = f"INC-{first[0].number}"
    assert [incident in fleet.written(case) for case in (*first, *later, unrelated)] == [True] * 6 + [False]
    [alert] = [message for kind, message in fleet.alerts if kind == "incident"]
    assert all(case.number in alert for case in (*first, later[0]))
    assert [fleet.desk.effects(case) for case in (*first, *later)] == [ESCALATED + NOTED] * 3 + [ESCALATED] * 3
    assert (first[1].state, first[1].group, first[1].assignee) == ("open", 3, None)


def test_a_first_case_that_a_technician_has_in_hand_is_left_alone(make):
    fleet = make()
    noted, parked, free = one_by_one(fleet, REPORTS[:3])
    fleet.desk.note(noted, "Llamo a Basis.")
    fleet.desk.edit(parked, state="waiting")
    one_by_one(fleet, REPORTS[3:], 3)

    assert [fleet.desk.effects(case) for case in (noted, parked, free)] == [ESCALATED, ESCALATED, ESCALATED + NOTED]


def test_first_cases_that_were_left_unclaimed_are_handed_over_with_their_incident(make):
    fleet = make(handover={"leave_unclaimed": True})
    cases = one_by_one(fleet, REPORTS[:4])

    assert all("INC-" in fleet.written(case) and fleet.desk.effects(case) == ESCALATED for case in cases)


def test_cases_that_are_worked_together_all_name_their_incident(make):
    fleet = make()
    fleet.request()
    fleet.run(4)
    cases = [fleet.desk.add(*text, requester=f"persona{n}@example.org") for n, text in enumerate(REPORTS)]
    fleet.run(8)

    assert all("INC-" in fleet.written(case) and fleet.desk.effects(case) == ESCALATED for case in cases)
