"""Bringing back the cases that the fleet had left before their incident was repaired.

The gateway lists them until each has asked it again, so nothing is queued that a crash could lose.
"""

from shared.gateway.client import Gateway
from shared.run.record import Entry
from shared.store import Store
from shared.store.cases.backlog import Place


def wake_repaired(store: Store, gateway: Gateway) -> None:
    entries = []
    for each in gateway.repaired_cases():
        case_id = store.archive.case_id(each.case)
        left = store.case_states.get(case_id) if case_id is not None else None
        if left is None or left.status not in ("escalated", "approval") or left.entry.repaired_in == each.invocation:
            continue
        row = left.entry.row
        if row.number == each.case and not store.backlog.is_in_flight(row.id):
            entries.append((Entry(row=row, first_seen=store.clock(), repaired_in=each.invocation), Place.IN_TURN))
    if entries:
        store.backlog.add(entries)
        store.backlog.admit()
