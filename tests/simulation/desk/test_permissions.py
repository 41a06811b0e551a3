import pytest

from practice.habits import SCOPES
from tests.simulation.fleet import ESCALATED, RESOLVED
from tests.simulation.tampering import edit


def endings(fleet):
    case = fleet.client.case(fleet.request().id)
    return case.may_resolve, case.may_wait


@pytest.mark.parametrize(
    ("policy", "allowed"),
    [
        ({}, (True, True)),
        ({"can_resolve": False}, (False, True)),
        ({"puede_resolver": "0", "faltantes_para_resolver": ["diagnostico"]}, (True, True)),
        ({"allowed_transitions": []}, (False, False)),
        ({"transiciones_permitidas": ["En espera"]}, (False, True)),
        ({"allowed_transitions": ["En progreso"]}, (True, True)),
        ({"allowed_transitions": ["whatever"]}, (True, True)),
        ({"transitions": {"En progreso": ["Resuelto"]}}, (True, False)),
        ({"can_change_status": False}, (False, False)),
    ],
)
def test_a_cases_policy_says_which_endings_are_open(make, policy, allowed):
    fleet = make()
    edit(fleet, "case", lambda data: data["policy"].update(policy))

    assert endings(fleet) == allowed


@pytest.mark.parametrize(
    ("transitions", "allowed"),
    [
        ({"En progreso": ["En espera"]}, (False, True)),
        ([{"from": "En progreso", "to": "Resuelto"}, {"from": "En espera", "to": "En progreso"}], (True, False)),
        ([{"desde": {"nombre": "En progreso"}, "hacia": ["Resuelto", "En espera"]}], (True, True)),
        (["claim", "changeStatus"], (True, True)),
    ],
)
def test_the_transitions_in_capabilities_do_too(make, transitions, allowed):
    fleet = make()
    edit(fleet, "capabilities", lambda data: data.update(transitions=transitions))

    assert endings(fleet) == allowed


def test_a_policy_that_forbids_only_until_the_claim_stops_no_repair(make):
    fleet = make()
    fleet.request()
    fleet.run()
    edit(fleet, "case", lambda data: data["policy"].update(can_resolve=bool(data["system_metadata"]["assignee"])))
    case, _ = fleet.outage()
    fleet.run()

    assert fleet.desk.effects(case) == RESOLVED


@pytest.mark.parametrize(
    ("scope", "effects"),
    [
        ("status:write", ESCALATED),
        ("comments:write", ESCALATED),
        ("solutions:write", ["claim", "escalate"]),
        ("cases:escalate", ["claim", "diagnosis", "release"]),
    ],
)
def test_a_missing_scope_stops_only_its_own_operation_and_is_told_once(make, scope, effects):
    fleet = make({"scopes": SCOPES - {scope}})
    case = fleet.request()
    fleet.run(200, every=10)

    assert fleet.desk.effects(case) == effects
    assert not [call for call in fleet.desk.ledger if call.status == 403]
    assert [scope in message for _, message in fleet.alerts] == [True]
    assert scope in fleet.store.halts.shortfalls()[0]


@pytest.mark.parametrize("scope", ["status:write", "comments:write", "solutions:write"])
def test_no_fix_runs_on_a_case_that_the_scopes_cannot_resolve(make, scope):
    fleet = make({"scopes": SCOPES - {scope}})
    case, printer = fleet.outage()
    fleet.run()

    assert (fleet.workshop.fixes[printer], len(case.escalations)) == (0, 1)


def test_resume_takes_effect_at_once_when_the_scope_has_been_granted(make):
    fleet = make({"scopes": SCOPES - {"cases:claim"}})
    case = fleet.request()
    fleet.run(5)
    assert "cases:claim" in fleet.store.halts.current()["setup"]
    assert not fleet.desk.calls("POST")

    fleet.desk.habits.scopes = SCOPES
    fleet.store.halts.resume()
    fleet.run(6)
    assert fleet.desk.effects(case) == ESCALATED
