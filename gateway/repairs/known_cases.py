"""What the gateway holds under a case's number: which case that is, and whether its fixes are written on it."""

import json

from gateway.policy.approvals import case_holder
from gateway.storage.clock import SteadyClock
from gateway.storage.db import Database
from shared.gateway.schemas import call_text
from shared.runtime.alerts import Alerts

UNRECORDED_SECONDS = 300
FIXES_AN_ALERT = 20


class KnownCases:
    def __init__(self, db: Database, clock: SteadyClock, alerts: Alerts) -> None:
        self._db, self._clock, self._alerts = db, clock, alerts

    def identify(self, case: str, filed: float) -> None:
        """Notes when the case was filed. If its number was another case's before, nothing of that one serves it."""
        with self._db.transaction():
            known = self._db.one("SELECT filed FROM cases WHERE case_number = ?", case)
            if known and known[0] != filed:
                self._disown(case, f"{case} (an earlier case, filed at {known[0]:.0f})")
            self._db.run("INSERT OR REPLACE INTO cases VALUES (?, ?, ?)", case, filed, self._clock.now())

    def _disown(self, case: str, former: str) -> None:
        self._db.run("UPDATE OR REPLACE incident_reports SET case_number = ? WHERE case_number = ?", former, case)
        for table in ("overrides", "asked_plans", "scheduled", "held_cases", "unclear", "picked_people"):
            self._db.run(f"DELETE FROM {table} WHERE case_number = ?", case)
        self._db.run("UPDATE repairs SET case_number = ? WHERE case_number = ?", former, case)
        self._db.run("UPDATE OR REPLACE proofs SET case_number = ? WHERE case_number = ?", former, case)
        self._db.run(
            "UPDATE approvals SET holder = ?, case_number = ?,"
            " status = CASE WHEN status IN ('pending', 'approved') THEN 'expired' ELSE status END WHERE holder = ?",
            *(case_holder(former), former, case_holder(case)),
        )

    def note_recorded(self, case: str, invocation: str) -> None:
        self._db.run("UPDATE repairs SET unrecorded = 0 WHERE invocation = ? AND case_number = ?", invocation, case)

    def report_unrecorded(self) -> None:
        """Alerts about fixes that the fleet has not accounted for, as when Redis and a worker were lost together."""
        rows = self._db.run(
            "SELECT rowid, case_number, plan FROM repairs WHERE unrecorded AND ended < ? LIMIT ?",
            *(self._clock.now() - UNRECORDED_SECONDS, FIXES_AN_ALERT),
        ).fetchall()
        if not rows:
            return
        fixes = "; ".join(f"case {case}: {_calls(plan)}" for _, case, plan in rows)
        self._alerts.send(
            "unrecorded_fix", f"A fix was started, and the fleet has not confirmed that its case shows it: {fixes}."
        )
        for attempt, _, _ in rows:
            self._db.run("UPDATE repairs SET unrecorded = 0 WHERE rowid = ?", attempt)


def _calls(plan: str) -> str:
    return ", ".join(call_text(tool, args) for tool, args in json.loads(plan))
