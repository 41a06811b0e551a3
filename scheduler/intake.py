"""Which rows of a listing are worth a worker's read. `pending` holds everything, and most of it is not the fleet's."""

from shared.case import Row
from shared.ownership import WORKABLE, owner_of
from shared.run.record import CaseState
from shared.store.cases.backlog import Place

OWN_WRITES_SECONDS = 60


def place(
    row: Row, case_state: CaseState | None, *, identity: str | None, shadow: bool, asked_at: float
) -> Place | None:
    """Where the case belongs in the backlog, if anywhere. `asked_at` is when the listing was requested."""
    if row.state not in WORKABLE or (case_state and case_state.checked > asked_at):
        return None
    if case_state and case_state.status == "resolved":
        return Place.IN_TURN
    if owner_of(row, identity) in ("person", "stranger"):
        # It no longer waits for the fleet, and a read takes it off the operator's lists.
        waits = case_state and case_state.status in ("waiting", "approval") and _changed(row, case_state)
        return Place.BACK if waits else None
    if case_state is None or (case_state.status == "shadow" and not shadow):
        return Place.BACK if row.state == "waiting" else Place.IN_TURN
    if case_state.status in ("escalated", "released", "retry"):
        return None
    if not _changed(row, case_state):
        return None
    only_ours = not case_state.current and asked_at - case_state.checked < OWN_WRITES_SECONDS
    return Place.BACK if only_ours else Place.IN_TURN


def _changed(row: Row, case_state: CaseState) -> bool:
    """Both signs count: on some desks a reply raises no version, and others list none."""
    seen = case_state.entry.row
    pairs = [pair for pair in ((row.version, seen.version), (row.updated, seen.updated)) if None not in pair]
    if not case_state.current and (row.version is None or seen.version is None):
        return True
    return (
        any(now != then for now, then in pairs) if pairs else (row.state, row.assignee) != (seen.state, seen.assignee)
    )


def shows_own_writes(row: Row, case_state: CaseState) -> bool:
    """The first row after the fleet's writes, at the version that they account for. Its date is theirs."""
    seen = case_state.entry.row
    waits = case_state.status in ("waiting", "approval")
    return waits and seen.updated is None and row.updated is not None and row.version == seen.version is not None
