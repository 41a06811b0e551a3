"""Bringing back the first cases of an outage with no runbook, which the fleet left before they made an incident."""

from shared.desk.client import Desk
from shared.desk.permissions import has_scope
from shared.run.record import CaseState, Entry
from shared.store import Store
from shared.store.cases import look_alikes
from shared.store.cases.backlog import Place


def wake_untold(store: Store, desk: Desk) -> None:
    """A crash in here may lose a case's note, and can never repeat it."""
    for case_id in look_alikes.untold(store.redis):
        if store.backlog.position(case_id) is not None or store.backlog.is_in_flight(case_id):
            continue
        left = store.case_states.get(case_id)
        if left and left.status == "retry":
            continue  # Its next run may name the incident, as may a run in hand.
        is_wanted = _may_get_note(store, left) and has_scope(desk.capabilities(), "comment")
        if look_alikes.take_untold(store.redis, case_id) and left and is_wanted:
            store.backlog.add([(Entry(row=left.entry.row, first_seen=store.clock(), is_untold=True), Place.BACK)])
            store.backlog.admit()


def _may_get_note(store: Store, left: CaseState | None) -> bool:
    """Another run would take a failed case off the operator's list."""
    if left is None or left.status not in ("escalated", "left"):
        return False
    return not store.case_states.is_listed("failed", left.entry.row.id)
