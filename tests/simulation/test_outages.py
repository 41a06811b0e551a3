"""An outage that no runbook covers is one incident, with one alert."""

from tests.simulation.fleet import ESCALATED

REPORTS = (
    ("SAP caído", "No podemos entrar a SAP desde las nueve."),
    ("No carga SAP", "Se queda en blanco."),
    ("Error en SAP", "Al facturar sale un error de conexión."),
    ("SAP no responde", "Llevo media hora esperando."),
    ("SAP muy lento", "No abre ninguna transacción."),
    ("Falla SAP", "A nadie en compras le funciona."),
)


def test_look_alike_cases_are_named_as_one_incident_at_no_cost_in_requests(fleet):
    cases = []
    for n, text in enumerate(REPORTS):
        cases.append(fleet.desk.add(*text, requester=f"persona{n}@example.org"))
        fleet.run(8)
    unrelated = fleet.desk.add("La VPN no conecta", "Desde casa no conecta.", requester="otra@example.org")
    fleet.run(8)

    incident = f"INC-{cases[0].number}"
    assert [incident in fleet.written(case) for case in (*cases, unrelated)] == [False] * 3 + [True] * 3 + [False]
    [alert] = [message for kind, message in fleet.alerts if kind == "incident"]
    assert all(case.number in alert for case in cases[:4])
    assert all(fleet.desk.effects(case) == ESCALATED for case in cases)


def test_cases_that_are_worked_together_all_name_their_incident(make):
    fleet = make()
    fleet.request()
    fleet.run(4)
    cases = [fleet.desk.add(*text, requester=f"persona{n}@example.org") for n, text in enumerate(REPORTS)]
    fleet.run(8)

    assert all("INC-" in fleet.written(case) for case in cases)
