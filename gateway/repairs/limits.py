"""Bounds on what the fleet may do by itself: so many fixes an hour for a runbook, and so many a week for a target."""

from gateway.repairs.ledger import Target
from gateway.storage.clock import SteadyClock
from gateway.storage.db import Database
from shared.project.runbook import Runbook
from shared.runtime.alerts import Alerts

HOUR, WEEK = 3_600, 7 * 86_400


class RepairLimits:
    def __init__(self, db: Database, clock: SteadyClock, alerts: Alerts, repairs_per_hour: int) -> None:
        self._db, self._clock, self._alerts = db, clock, alerts
        self._repairs_per_hour = repairs_per_hour

    def per_hour(self, runbook: Runbook) -> int:
        return self._repairs_per_hour if runbook.repairs_per_hour is None else runbook.repairs_per_hour

    def repairs_this_hour(self, runbook: Runbook) -> int:
        """The fixes that the runbook has started in the last sixty minutes with nobody's approval."""
        ((started,),) = self._db.run(
            "SELECT count(*) FROM repairs WHERE runbook = ? AND started > ? AND counted AND NOT approved",
            *(runbook.name, self._clock.now() - HOUR),
        )
        return int(started)

    def report_hour_spent(self, runbook: Runbook) -> None:
        """Alerts once an hour at most, however many cases meet the limit."""
        fact, now = f"limit_alerted:{runbook.name}", self._clock.now()
        if now - (self._db.fact(fact) or 0) < HOUR:
            return
        self._db.set_fact(fact, now)
        self._alerts.send(
            "repair_limit",
            f"The runbook {runbook.name} has reached its limit of {self.per_hour(runbook)} repairs an hour, so further"
            " ones wait for approval. So many faults at once may have one cause. `kleefleet status` lists them.",
        )

    def repairs_this_week(self, target: Target) -> int:
        ((started,),) = self._db.run(
            "SELECT count(*) FROM repairs WHERE (probe = ? OR fix = ?) AND started > ?"
            " AND counted AND state != 'cleared'",
            *(target.probe, target.fix, self._clock.now() - WEEK),
        )
        return int(started)
