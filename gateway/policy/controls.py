"""The operator's switches, which must hold even if Redis is lost: the pause, holds, and overrides of a cooldown."""

from gateway.policy.holds import Holds
from gateway.storage.clock import SteadyClock
from gateway.storage.db import Database

OVERRIDE_SECONDS = 7 * 86_400


class Controls:
    def __init__(self, db: Database, clock: SteadyClock, holds: Holds) -> None:
        self._db, self._clock = db, clock
        self.holds = holds

    @property
    def paused(self) -> bool:
        return self._db.one("SELECT 1 FROM pause") is not None

    def pause(self) -> None:
        if not self.paused:
            self._db.run("INSERT INTO pause VALUES (?)", self._clock.now())

    def resume(self) -> None:
        self._db.run("DELETE FROM pause")

    def override(self, case: str) -> None:
        self._db.run("INSERT OR REPLACE INTO overrides VALUES (?, ?)", case, self._clock.now())

    def overridden_at(self, case: str) -> float:
        """When the case's unspent override was granted, or 0."""
        statement = "SELECT granted FROM overrides WHERE case_number = ? AND granted > ?"
        row = self._db.one(statement, case, self._clock.now() - OVERRIDE_SECONDS)
        return float(row[0]) if row else 0

    def spend_override(self, case: str) -> None:
        self._db.run("DELETE FROM overrides WHERE case_number = ?", case)
