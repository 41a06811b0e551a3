"""Which rows of a listing are worth a worker's read. No clock, Redis or network in here.

The desk's `pending` list holds every unfinished case, and most of them are not the fleet's to work.
"""

from shared.case import URGENT, WAITS, Row
from shared.ownership import WORKABLE, owner_of
from shared.run.record import CaseState
from shared.store.cases.backlog import Place

OWN_WRITES_SECONDS = 60
OLD_SECONDS = 86_400


def place(
    row: Row, case_state: CaseState | None, *, identity: str | None, shadow: bool, asked_at: float
) -> Place | None:
    """Where the case belongs in the backlog, if anywhere. `asked_at` is when the listing was requested."""
    if row.state not in WORKABLE:
        return None
    if case_state and case_state.checked > asked_at:
        return None  # The fleet knows the case better than this row does.
    if case_state and case_state.status == "resolved":
        return Place.IN_TURN  # It was reopened.
    if owner_of(row, identity) in ("person", "stranger"):
        return _place_taken(row, case_state)
    if case_state is None or (case_state.status == "shadow" and not shadow):
        return _place_unworked(row, asked_at)
    return _place_known(row, case_state, asked_at)


def _place_unworked(row: Row, now: float) -> Place:
    """At go-live there may be thousands of these, and today's cases must not wait behind them."""
    if row.state == "waiting":
        return Place.BACK
    is_old = row.created is not None and now - row.created > OLD_SECONDS
    return Place.OLD if is_old and row.priority < URGENT else Place.IN_TURN


def _place_taken(row: Row, case_state: CaseState | None) -> Place | None:
    """Somebody else has the case. If it was on the operator's lists, a read takes it off them."""
    if case_state and (case_state.status in WAITS or case_state.offer) and _may_have_changed(row, case_state):
        return Place.BACK
    return None


def _place_known(row: Row, case_state: CaseState, asked_at: float) -> Place | None:
    """The fleet has read or worked the case before, so only a change makes it worth another read."""
    if case_state.awaits_runbook:
        # It is not read while the gateway is down, unless the change may make it a case that needs no repair.
        return Place.IN_TURN if _differs(row, case_state.entry.row) else None
    if case_state.status in ("escalated", "released", "retry") and not case_state.offer:
        return None  # It was handed over, or the sweep will bring it back at its time.
    if not _may_have_changed(row, case_state):
        return None
    probably_own_writes = not case_state.current and asked_at - case_state.checked < OWN_WRITES_SECONDS
    return Place.BACK if probably_own_writes else Place.IN_TURN


def _may_have_changed(row: Row, case_state: CaseState) -> bool:
    seen = case_state.entry.row
    if not case_state.current and None in (row.version, seen.version):
        return True  # The fleet has written since it saw the row, and nothing tells its writes from another's.
    return _differs(row, seen)


def _differs(row: Row, seen: Row) -> bool:
    """Compare both the version and the date: on some desks a reply raises no version, and others list none."""
    signs = [(row.version, seen.version), (row.updated, seen.updated)]
    if comparable := [pair for pair in signs if None not in pair]:
        return any(now != then for now, then in comparable)
    return (row.state, row.assignee) != (seen.state, seen.assignee)


def shows_own_writes(row: Row, case_state: CaseState) -> bool:
    """Whether this is the first row since the fleet's writes, at the version that they account for.

    Its date is then the date of those writes, and any later date is somebody else's change.
    """
    seen = case_state.entry.row
    if not (case_state.status in WAITS or case_state.offer) or seen.updated is not None:
        return False
    return row.updated is not None and row.version is not None and row.version == seen.version


def may_hide_restore(row: Row, case_state: CaseState, *, identity: str | None, restored_at: float) -> bool:
    """Whether the case is unread since the desk was restored. Its row may show no sign of what that did to it."""
    return case_state.checked < restored_at and row.state in WORKABLE and owner_of(row, identity) != "person"


def may_be_orphan(row: Row, identity: str | None) -> bool:
    """Whether a case that looks like a technician's may be the fleet's own.

    That happens when Redis was lost, or when listings name the fleet in a way of their own.
    """
    states = WORKABLE if identity is None else ("working",)
    if row.state not in states or row.assignee_is_agent is not None:
        return False
    return owner_of(row, identity) not in ("nobody", "agent")
