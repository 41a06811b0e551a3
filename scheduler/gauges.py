"""The fleet-wide figures that a scheduler exports."""

import time
from typing import get_args

from shared.desk.client import Desk
from shared.runtime.metrics import FleetGauges
from shared.settings import Settings
from shared.store import Store
from shared.store.cases import states
from shared.store.fleet import halts
from shared.store.fleet.workers import live_workers


class Gauges:
    def __init__(self, settings: Settings, store: Store, desk: Desk) -> None:
        self._gauges = FleetGauges()
        self._gauges.shadow.set(settings.shadow)
        self._store = store
        self._desk = desk

    def count_resent(self, tasks: int) -> None:
        self._gauges.resent.inc(tasks)

    def update(self) -> None:
        gauges, store = self._gauges, self._store
        gauges.queued.set(len(store.backlog))
        gauges.in_flight.set(store.backlog.runs_in_flight())
        gauges.workers.set(len(live_workers(store.redis)))
        gauges.limit.set(self._desk.bucket.limit())
        polled = store.polls.last_at()
        # By this host's clock, which is the nearest to the one that Prometheus compares it with.
        gauges.polled.set(time.time() - (store.clock() - polled) if polled else 0)
        for listing in get_args(states.Listing):
            gauges.waiting.labels(listing).set(store.case_states.count(listing))
        current = store.halts.current()
        for reason in get_args(halts.Reason):
            gauges.halted.labels(reason).set(reason in current)
