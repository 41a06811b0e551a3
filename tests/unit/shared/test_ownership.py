import pytest

from shared.case import Row
from shared.ownership import in_scope, ineligible_reason, is_same_case, may_be_row_of, owner_of
from shared.settings import ScopeSettings

NOW, DAY = 1_800_000_000.0, 86_400


def row(**facts):
    return Row(**{"id": 7, "number": "2026-000007", "state": "open"} | facts)


@pytest.mark.parametrize(
    ("facts", "identity", "owner"),
    [
        ({}, "Bot", "nobody"),
        ({"assignee": "Bot"}, "Bot", "agent"),
        ({"assignee": "Ana"}, "Bot", "person"),
        ({"assignee": "Bot"}, None, "stranger"),
        ({"assignee": "Ana", "assignee_is_agent": True}, "Bot", "agent"),
        ({"assignee": "Bot", "assignee_is_agent": False}, "Bot", "person"),
    ],
)
def test_who_holds_a_case(facts, identity, owner):
    assert owner_of(row(**facts), identity) == owner


@pytest.mark.parametrize(
    ("facts", "reason"),
    [
        ({"state": "resolved"}, "it is resolved"),
        ({"state": "closed"}, "it is closed"),
        ({"state": None}, "does not grant"),
        ({"assignee": "Ana"}, "a technician holds it (Ana)"),
    ],
)
def test_why_a_case_cannot_be_worked(facts, reason):
    assert reason in ineligible_reason(row(**facts), "Bot")


@pytest.mark.parametrize("facts", [{"state": "new"}, {"state": "waiting"}, {"state": "working", "assignee": "Bot"}])
def test_a_pending_case_that_no_technician_holds_can_be_worked(facts):
    assert ineligible_reason(row(**facts), "Bot") is None


@pytest.mark.parametrize(
    ("later", "same"),
    [
        ({"created": NOW, "state": "closed", "subject": "Edited"}, True),
        ({"created": None}, True),
        ({"number": "7"}, True),
        ({"id": 8}, False),
        ({"number": "2026-000008"}, False),
        ({"created": NOW + 1}, False),
    ],
)
def test_only_the_id_the_number_and_the_filing_date_tell_cases_apart(later, same):
    assert is_same_case(row(created=NOW), row(**later)) is same


@pytest.mark.parametrize(("listed", "same"), [(NOW + 42, True), (NOW, True), (NOW + 1, False), (NOW + 60, False)])
def test_a_listing_may_leave_out_the_seconds(listed, same):
    assert may_be_row_of(row(created=listed), row(created=NOW + 42)) is same


@pytest.mark.parametrize(
    ("scope", "facts", "taken"),
    [
        ({}, {"group": 9}, True),
        ({"groups": [2]}, {"group": 2}, True),
        ({"groups": [2]}, {"group": 3}, False),
        ({"groups": [2]}, {"group": None}, True),
        ({"groups": [2], "types": ["Incidente"]}, {"group": 2, "type": "Requerimiento"}, False),
        ({"priorities": ["Baja"]}, {"priority": 1}, True),
        ({"priorities": ["Baja"]}, {"priority": 4}, False),
        ({"clients": ["ana@example.org"]}, {"requester": "Ana <ANA@example.org>"}, True),
        ({"clients": ["ana@example.org"]}, {"requester": "mariana@example.org"}, False),
        ({"clients": ["@example.org"]}, {"requester": "ana@example.org"}, True),
        ({"clients": ["@example.org"]}, {"requester": "ana@sur.example.org"}, False),
        ({"clients": ["@example.org"]}, {"requester": "Ana"}, True),
        ({"max_age_days": 5}, {"created": NOW - 5 * DAY}, True),
        ({"max_age_days": 5}, {"created": NOW - 7 * DAY}, False),
    ],
)
def test_a_case_is_in_scope_unless_its_row_shows_otherwise(scope, facts, taken):
    assert in_scope(row(**facts), ScopeSettings(**scope), NOW) is taken
