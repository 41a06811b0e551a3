"""Keeping work moving: overdue tasks are sent again, cases whose time has come are queued, and old runs expire."""

import structlog

from shared.backlog import Place
from shared.gateway_client import Gateway
from shared.roster import live_workers
from shared.run import Entry, Standing
from shared.settings import Settings
from shared.store import Store

log = structlog.get_logger()


def sweep(settings: Settings, store: Store) -> int:
    """Returns how many tasks were sent again."""
    now = store.clock()
    # With no worker, messages would only pile up.
    revived = store.runs.revive() if live_workers(store.redis) else 0
    if revived:
        log.info("tasks_resent", count=revived)
    due = store.standings.due(now)
    store.backlog.add((Entry(row=each.entry.row, first_seen=now), _place(each, settings, now)) for each in due)
    store.backlog.admit()
    store.archive.expire(now - settings.keep_days * 86_400)
    return revived


def _place(standing: Standing, settings: Settings, now: float) -> Place:
    """A look before the deadline is only a precaution."""
    early = standing.status == "waiting" and now < standing.at + settings.waiting_hours * 3600
    return Place.BACK if early else Place.IN_TURN


def wake_decided(store: Store, gateway: Gateway) -> None:
    """An approval may be decided at the gateway, where nothing tells the fleet."""
    if not (waiting := store.standings.listed("approval")):
        return
    latest = {each.case: each.status for each in reversed(gateway.approvals())}
    in_flight = store.runs.in_flight()
    for standing in waiting:
        row = standing.entry.row
        if latest.get(row.number, "pending") != "pending" and row.id not in in_flight:
            store.backlog.wake(row)
