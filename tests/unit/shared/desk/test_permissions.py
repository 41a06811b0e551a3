import pytest

from shared.desk.capabilities import read_capabilities
from shared.desk.parsing.field_map import FieldMap
from shared.desk.permissions import Endings, allowed_endings, shortfalls
from shared.desk.preflight import problems
from shared.settings import Settings

FIELDS = FieldMap({})
SCOPES = {"cases:read", "cases:claim", "cases:escalate", "comments:write", "solutions:write", "status:write"}
STATES = {"Nuevo": 1, "Abierto": 2, "En progreso": 3, "En espera": 4, "Resuelto": 5}
BOTH, NEITHER = Endings(resolve=True, wait=True), Endings(resolve=False, wait=False)
ONLY_RESOLVE, ONLY_WAIT = Endings(resolve=True, wait=False), Endings(resolve=False, wait=True)


def desk(without="", **more):
    answer = {"scopes": sorted(SCOPES - {without}), "per_minute": 60, "states": STATES, "groups": {"Mesa": 1}}
    return read_capabilities(answer | more, FIELDS, None)


@pytest.mark.parametrize(
    ("capabilities", "policy", "endings"),
    [
        (desk(), {}, BOTH),
        (desk(without="solutions:write"), {}, ONLY_WAIT),
        (desk(without="comments:write"), {}, NEITHER),
        (desk(without="status:write"), {}, NEITHER),
        (desk(transitions={"En progreso": ["Resuelto"]}), {}, ONLY_RESOLVE),
        (desk(transitions=[{"from": 3, "to": 4}]), {}, ONLY_WAIT),
        (desk(transitions={"En progreso": []}), {}, NEITHER),
        (desk(transitions={"Nuevo": ["Abierto"]}), {}, BOTH),
        (desk(transitions={"En progreso": ["no such state"]}), {}, BOTH),
        (desk(), {"can_change_status": False}, NEITHER),
        (desk(), {"can_resolve": False}, ONLY_WAIT),
        (desk(), {"can_resolve": False, "faltantes": ["solution"]}, BOTH),
        (desk(), {"allowed_states": ["En espera"]}, ONLY_WAIT),
        (desk(), {"allowed_states": ["En progreso"]}, BOTH),
    ],
)
def test_the_endings_that_an_open_case_may_have(capabilities, policy, endings):
    assert allowed_endings(FIELDS.of(policy), "open", capabilities, shadow=False) == endings


def test_shadow_mode_is_narrowed_by_the_policy_and_not_by_scopes():
    policy = FIELDS.of({"can_resolve": False})
    assert allowed_endings(policy, "open", desk(without="status:write"), shadow=True) == ONLY_WAIT


def test_each_thing_that_a_live_fleet_cannot_do_is_named():
    assert shortfalls(desk()) == []
    scope, state = shortfalls(desk(without="cases:escalate", transitions={"En progreso": ["Resuelto"]}))
    assert "cases:escalate" in scope
    assert "do not lead to waiting" in state


@pytest.mark.parametrize(
    ("settings", "without", "named"),
    [
        ({"shadow": True}, "cases:claim", []),
        ({"shadow": True}, "cases:read", ["cases:read"]),
        ({"shadow": True, "fallback_group": 9}, "", ["9 is not a group"]),
        ({"shadow": False, "fallback_group": 1}, "status:write", []),
        ({"shadow": False, "fallback_assignee": 4}, "", []),
        ({"shadow": False}, "cases:claim", ["cases:claim", "fallback_group is not set"]),
    ],
)
def test_what_stops_the_fleet_before_it_claims(settings, without, named):
    found = problems(Settings(**settings), desk(without), [])
    assert all(words in problem for words, problem in zip(named, found, strict=True))
