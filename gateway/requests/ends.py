"""Access that the gateway granted until a day, and must then take back."""

from datetime import date

from gateway.storage.db import Database
from shared.frozen_model import FrozenModel


class AccessEnd(FrozenModel):
    subject: str
    """The digest of the person and the group."""
    last_day: date
    account: str
    """Not the distinguished name, which changes when a person is moved to another unit."""
    group: str
    what: str
    case: str
    runbook: str
    approval: str
    """The approval of the grant, which covered its end."""


class AccessEnds:
    def __init__(self, db: Database) -> None:
        self._db = db

    def find(self, subject: str) -> AccessEnd | None:
        row = self._db.one("SELECT record FROM access_ends WHERE target = ?", subject)
        return AccessEnd.model_validate_json(row[0]) if row else None

    def keep(self, end: AccessEnd) -> None:
        statement = "INSERT OR REPLACE INTO access_ends VALUES (?, ?, ?)"
        self._db.run(statement, end.subject, end.last_day.isoformat(), end.model_dump_json())

    def drop(self, subject: str) -> None:
        self._db.run("DELETE FROM access_ends WHERE target = ?", subject)

    def past(self, today: date) -> list[AccessEnd]:
        rows = self._db.run("SELECT record FROM access_ends WHERE last_day < ? ORDER BY last_day", today.isoformat())
        return [AccessEnd.model_validate_json(record) for (record,) in rows]
