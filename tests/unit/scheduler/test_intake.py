import pytest

from scheduler.intake import may_be_orphan, may_hide_restore, place, shows_own_writes
from shared.case import Row
from shared.run.record import CaseState, Entry
from shared.store.cases.backlog import Place

NOW = 10_000.0
FLEET = "Agente IA"
TECHNICIAN = {"assignee": "Marta", "assignee_is_agent": False}


def row(**facts):
    return Row(**{"id": 1, "number": "1", "state": "open", "version": 3, "updated": 500.0} | facts)


def left(status, seen=None, **facts):
    entry = Entry(row=seen or row(), first_seen=0)
    return CaseState(**{"entry": entry, "status": status, "at": 0, "checked": NOW - 100} | facts)


UNVERSIONED = row(version=None)
BARE = row(version=None, updated=None)
PLACES = {
    "a case never seen": (row(), None, Place.IN_TURN),
    "one filed days before it was seen": (row(created=NOW - 200_000), None, Place.OLD),
    "an old urgent one": (row(created=NOW - 200_000, priority=4), None, Place.IN_TURN),
    "an old one with a new reply": (row(created=NOW - 200_000, version=4), left("waiting"), Place.IN_TURN),
    "one never seen that waits for its requester": (row(state="waiting"), None, Place.BACK),
    "a closed one": (row(state="closed"), None, None),
    "a technician's": (row(**TECHNICIAN), None, None),
    "a row older than the fleet's last read": (row(version=4), left("waiting", checked=NOW + 1), None),
    "a resolved one that is pending again": (row(**TECHNICIAN), left("resolved"), Place.IN_TURN),
    "a waiting one that a technician took": (row(version=4, **TECHNICIAN), left("waiting"), Place.BACK),
    "a handed-over one that a technician took": (row(version=4, **TECHNICIAN), left("escalated"), None),
    "one judged only in shadow mode": (row(), left("shadow"), Place.IN_TURN),
    "a handed-over one that changed": (row(version=4), left("escalated"), None),
    "one that waits for its retry": (row(version=4), left("retry"), None),
    "one that waits for the gateway and changed": (row(version=4), left("retry", awaits_runbook="vpn"), Place.IN_TURN),
    "one that waits for the gateway, as it was": (
        UNVERSIONED,
        left("retry", UNVERSIONED, awaits_runbook="vpn", current=False),
        None,
    ),
    "a waiting one, as it was": (row(), left("waiting"), None),
    "a waiting one with a new version": (row(version=4), left("waiting"), Place.IN_TURN),
    "a reply that raised no version": (row(updated=600), left("waiting"), Place.IN_TURN),
    "a new state, on a desk with neither sign": (
        BARE,
        left("left", BARE.model_copy(update={"state": "new"})),
        Place.IN_TURN,
    ),
    "no change, on a desk with neither sign": (BARE, left("left", BARE), None),
    "what may be the fleet's own writes": (UNVERSIONED, left("waiting", current=False, checked=NOW - 5), Place.BACK),
    "the same, long after them": (UNVERSIONED, left("waiting", current=False), Place.IN_TURN),
}


@pytest.mark.parametrize(("listed", "case_state", "expected"), PLACES.values(), ids=PLACES)
def test_where_a_row_belongs_in_the_backlog(listed, case_state, expected):
    assert place(listed, case_state, identity=FLEET, shadow=False, asked_at=NOW) is expected


def test_shadow_mode_judges_an_unchanged_case_once():
    assert place(row(), left("shadow"), identity=FLEET, shadow=True, asked_at=NOW) is None


@pytest.mark.parametrize(
    ("listed", "case_state", "expected"),
    [
        (row(), left("waiting", row(updated=None)), True),
        (row(version=4), left("waiting", row(updated=None)), False),
        (row(), left("waiting"), False),
        (row(), left("escalated", row(updated=None)), False),
        (UNVERSIONED, left("approval", BARE), False),
    ],
)
def test_which_row_dates_the_fleets_own_writes(listed, case_state, expected):
    assert shows_own_writes(listed, case_state) is expected


@pytest.mark.parametrize(
    ("listed", "restored_at", "expected"),
    [(row(), NOW, True), (row(), 0, False), (row(**TECHNICIAN), NOW, False), (row(state="closed"), NOW, False)],
)
def test_which_cases_are_read_again_after_a_restore(listed, restored_at, expected):
    assert may_hide_restore(listed, left("escalated"), identity=FLEET, restored_at=restored_at) is expected


@pytest.mark.parametrize(
    ("listed", "identity", "expected"),
    [
        (row(assignee="IA"), None, True),
        (row(assignee="IA"), FLEET, False),
        (row(assignee="IA", state="working"), FLEET, True),
        (row(assignee=FLEET, state="working"), FLEET, False),
        (row(state="working", **TECHNICIAN), None, False),
        (row(), None, False),
    ],
)
def test_which_assigned_cases_may_be_the_fleets_own(listed, identity, expected):
    assert may_be_orphan(listed, identity) is expected
