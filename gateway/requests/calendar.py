"""Which day it is, and which approved requests wait for a day."""

import time
from datetime import date, datetime, timedelta, tzinfo

from gateway.storage.clock import SteadyClock
from gateway.storage.db import Database
from shared.gateway.schemas import ScheduledCase

LEAST_CHANGE_SECONDS = 5
LISTED_AFTER_ITS_DAY = timedelta(days=30)


def machine_time() -> float:
    return time.time()


class RequestCalendar:
    """A day has come only when both this machine's clock and the fleet's say so, so one wrong clock is never early."""

    def __init__(self, db: Database, clock: SteadyClock, zone: tzinfo | None) -> None:
        self._db, self._clock, self._zone = db, clock, zone

    def note_fleet_time(self, seconds: float) -> None:
        """Keeps it as a lead over the steady clock, which a jump of the machine's date does not move."""
        lead, known = seconds - self._clock.now(), self._db.fact("fleet_lead")
        if known is None or abs(lead - known) > LEAST_CHANGE_SECONDS:
            self._db.set_fact("fleet_lead", lead)

    def today(self) -> date:
        now, lead = machine_time(), self._db.fact("fleet_lead")
        if lead is not None:
            now = min(now, max(0, self._clock.now() + lead))
        return datetime.fromtimestamp(now, self._zone).date()

    def schedule(self, case: str, runbook: str, day: date) -> None:
        self._db.run("INSERT OR REPLACE INTO scheduled VALUES (?, ?, ?)", case, runbook, day.isoformat())

    def unschedule(self, case: str) -> None:
        self._db.run("DELETE FROM scheduled WHERE case_number = ?", case)

    def scheduled(self) -> list[ScheduledCase]:
        today = self.today()
        self._db.run("DELETE FROM scheduled WHERE day < ?", (today - LISTED_AFTER_ITS_DAY).isoformat())
        return [
            ScheduledCase(case=case, runbook=runbook, day=day, is_due=date.fromisoformat(day) <= today)
            for case, runbook, day in self._db.run("SELECT case_number, runbook, day FROM scheduled ORDER BY day")
        ]
