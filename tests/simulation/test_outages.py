"""An outage that no runbook covers is one incident, with one alert."""

import pytest

from practice.habits import SCOPES
from tests.simulation.fleet import ESCALATED

REPORTS = (
    ("SAP caído", "No podemos entrar a SAP desde las nueve."),
    ("No carga SAP", "Se queda en blanco."),
    ("Error en SAP", "Al facturar sale un error de conexión."),
    ("SAP no responde", "Llevo media hora esperando."),
    ("SAP muy lento", "No abre ninguna transacción."),
    ("Falla SAP", "A nadie en compras le funciona."),
)
TOLD_LATE = [*ESCALATED, "claim", "comment", "escalate"]


def report(fleet, numbers):
    """File these reports, each once the last has been handed over."""
    cases = []
    for n in numbers:
        cases.append(fleet.desk.add(*REPORTS[n], requester=f"persona{n}@example.org"))
        fleet.run(8)
    return cases


def times_named(fleet, case, first):
    notes = (call for call in fleet.desk.calls(case=case) if call.effect)
    return sum(f"INC-{first.number}" in str(call.body) for call in notes)


def test_look_alike_cases_are_one_incident_that_each_names_once(fleet):
    cases = report(fleet, range(6))
    unrelated = fleet.desk.add("La VPN no conecta", "Desde casa no conecta.", requester="otra@example.org")
    fleet.run(120)

    assert [times_named(fleet, case, cases[0]) for case in (*cases, unrelated)] == [1] * 6 + [0]
    [alert] = [message for kind, message in fleet.alerts if kind == "incident"]
    assert all(case.number in alert for case in cases[:4])
    assert [fleet.desk.effects(case) for case in cases] == [TOLD_LATE] * 3 + [ESCALATED] * 3
    assert sum(each["escalated"] for each in fleet.store.archive.tallies(fleet.now, 2).values()) == 7


def test_a_late_note_takes_four_requests_and_leaves_the_case_in_its_group(make):
    fleet = make()
    first, moved, _ = report(fleet, range(3))
    fleet.desk.change_group(moved, 2)
    before = len(fleet.desk.calls(case=first))

    report(fleet, [3])

    assert [call.op for call in fleet.desk.calls(case=first)[before:]] == ["case", "claim", "comment", "escalate"]
    assert (fleet.desk.effects(moved), moved.group) == (TOLD_LATE, 2)


def test_a_case_that_a_technician_attends_to_is_not_claimed_for_a_note(fleet):
    taken, noted, free = report(fleet, range(3))
    fleet.desk.take_over(taken)
    fleet.desk.note(noted, "Lo estoy mirando.")

    report(fleet, [3])

    assert [fleet.desk.effects(case) for case in (taken, noted, free)] == [ESCALATED, ESCALATED, TOLD_LATE]


def test_no_case_is_claimed_for_a_note_that_the_credential_cannot_write(make):
    fleet = make({"scopes": SCOPES - {"comments:write"}})

    cases = report(fleet, range(5))

    assert [fleet.desk.effects(case) for case in cases] == [ESCALATED] * 5


@pytest.mark.parametrize("trouble", ["crash", "failure", "lost redis"])
def test_trouble_after_a_late_note_does_not_repeat_it(fleet, trouble):
    first, *_ = report(fleet, range(3))
    if trouble == "failure":
        fleet.desk.inject("500", "escalate", case=first, times=4)
    elif trouble == "crash":
        fleet.kill_after("comment")

    report(fleet, range(3, 6))
    if trouble == "lost redis":
        fleet.lose_redis()
    fleet.run(120)

    effects = fleet.desk.effects(first)
    assert (times_named(fleet, first, first), effects.count("diagnosis"), effects[-1]) == (1, 1, "escalate")


def test_cases_that_were_left_unclaimed_are_handed_over_with_their_incident(make):
    fleet = make(handover={"leave_unclaimed": True})
    cases = report(fleet, range(3))
    assert not any(map(fleet.desk.effects, cases))

    cases += report(fleet, [3])

    assert [(fleet.desk.effects(case), times_named(fleet, case, cases[0])) for case in cases] == [(ESCALATED, 1)] * 4


def test_cases_that_are_worked_together_all_name_their_incident(make):
    fleet = make()
    fleet.request()
    fleet.run(4)
    cases = [fleet.desk.add(*text, requester=f"persona{n}@example.org") for n, text in enumerate(REPORTS)]
    fleet.run(8)

    assert all("INC-" in fleet.written(case) for case in cases)
    assert all(fleet.desk.effects(case) == ESCALATED for case in cases)
