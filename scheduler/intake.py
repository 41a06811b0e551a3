"""Which rows of a listing are worth a worker's read. `pending` holds everything, and most of it is not the fleet's."""

from shared.case import Row
from shared.ownership import WORKABLE, holder
from shared.run.record import CaseState
from shared.store.cases.backlog import Place

OWN_WRITES_SECONDS = 60


def place(row: Row, standing: CaseState | None, *, identity: str | None, shadow: bool, asked_at: float) -> Place | None:
    """Where the case belongs in the backlog, if anywhere. `asked_at` is when the listing was requested."""
    if row.state not in WORKABLE or (standing and standing.checked > asked_at):
        return None
    if standing and standing.status == "resolved":
        return Place.IN_TURN
    if holder(row, identity) in ("person", "stranger"):
        # It no longer waits for the fleet, and a read takes it off the operator's lists.
        waits = standing and standing.status in ("waiting", "approval") and _changed(row, standing)
        return Place.BACK if waits else None
    if standing is None or (standing.status == "shadow" and not shadow):
        return Place.BACK if row.state == "waiting" else Place.IN_TURN
    if standing.status in ("escalated", "released", "retry"):
        return None
    if not _changed(row, standing):
        return None
    only_ours = not standing.current and asked_at - standing.checked < OWN_WRITES_SECONDS
    return Place.BACK if only_ours else Place.IN_TURN


def _changed(row: Row, standing: CaseState) -> bool:
    """Both signs count: on some desks a reply raises no version, and others list none."""
    seen = standing.entry.row
    pairs = [pair for pair in ((row.version, seen.version), (row.updated, seen.updated)) if None not in pair]
    if not standing.current and (row.version is None or seen.version is None):
        return True
    return (
        any(now != then for now, then in pairs) if pairs else (row.state, row.assignee) != (seen.state, seen.assignee)
    )


def shows_own_writes(row: Row, standing: CaseState) -> bool:
    """The first row after the fleet's writes, at the version that they account for. Its date is theirs."""
    seen = standing.entry.row
    waits = standing.status in ("waiting", "approval")
    return waits and seen.updated is None and row.updated is not None and row.version == seen.version is not None
