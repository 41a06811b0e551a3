"""Keeping work moving: overdue tasks are sent again, cases whose time has come are queued, and old runs expire."""

import structlog

from shared.run.record import CaseState, Entry
from shared.settings import Settings
from shared.store import Store, records
from shared.store.cases.backlog import Place
from shared.store.cases.cards import Cards
from shared.store.cases.runs import bare_entry
from shared.store.fleet.workers import live_workers

log = structlog.get_logger()


def sweep(settings: Settings, store: Store) -> int:
    """Do all of that once, and return how many tasks were sent again."""
    now = store.clock()
    # With no worker, messages would only pile up.
    revived = store.runs.revive() if live_workers(store.redis) else 0
    if revived:
        log.info("tasks_resent", count=revived)
    due = store.case_states.due(now)
    store.backlog.add((Entry(row=each.entry.row, first_seen=now), _place(each, settings, now)) for each in due)
    _attend_unreadable(settings, store)
    store.backlog.admit()
    store.archive.expire(now - settings.keep_days * 86_400)
    Cards(store.redis).expire(now - settings.keep_days * 86_400, now)
    return revived


def _attend_unreadable(settings: Settings, store: Store) -> None:
    """Tell a person, and have each case whose `CaseState` is unreadable read again, which writes a new one."""
    found = records.take_unreported(store.redis, settings.keep_days * 86_400)
    if not found:
        return
    keys = ", ".join(each.key for each in found[:5]) + (f" and {len(found) - 5} more" if len(found) > 5 else "")
    store.alerts.send(
        "unreadable_record",
        f"Records in Redis are damaged, or were written by a newer version. Copies are in {keys}."
        " The fleet goes on, and reads their cases from the desk again.",
    )
    case_ids = [int(each.name) for each in found if each.kind == CaseState.__name__ and each.name.isdecimal()]
    store.backlog.add((bare_entry(case_id, store.clock()), Place.IN_TURN) for case_id in case_ids)


def _place(case_state: CaseState, settings: Settings, now: float) -> Place:
    """Where a case whose time has come belongs. A look before its deadline is only a precaution, and can wait."""
    is_early = case_state.status in ("waiting", "unclear") and now < case_state.at + settings.waiting_hours * 3600
    return Place.BACK if is_early or case_state.offer or case_state.status == "scheduled" else Place.IN_TURN
