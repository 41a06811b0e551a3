"""The time of the gateway's records, which keeps their order when the machine's clock is set back.

A repair dated in the future would cool its target until then, outrank every override, and lend its proof to cases
that came after it. So when the clock steps back, the records step back with it.
"""

import time

import structlog

from gateway.store import Store

log = structlog.get_logger()

LEAST_STEP_SECONDS = 1
# Claims are left out: one that is dated ahead is only kept longer, and one that is pruned early could run again.
DATED = {
    "repairs": ("started", "ended"),
    "proofs": ("at", "reopened"),
    "approvals": ("created", "decided", "expires"),
    "overrides": ("granted",),
    "trust": ("since",),
}


class Clock:
    def __init__(self, store: Store) -> None:
        """For the folder's owner alone. Of a step made while no gateway ran, only the newest record tells."""
        self._store = store
        past = [(table, column) for table, columns in DATED.items() for column in columns if column != "expires"]
        newest = max(store.run(f"SELECT max({column}) FROM {table}").fetchall()[0][0] or 0 for table, column in past)
        self._lead: float = newest - time.monotonic()
        self.now()

    def now(self) -> float:
        steady, now = time.monotonic(), time.time()
        if (step := self._lead - (now - steady)) > LEAST_STEP_SECONDS:
            log.warning("clock_stepped_back", seconds=round(step))
            with self._store.transaction():
                for table, columns in DATED.items():
                    for column in columns:
                        self._store.run(f"UPDATE {table} SET {column} = {column} - ?", step)
        self._lead = now - steady
        return now
