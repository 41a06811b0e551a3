"""Which parts a case's approval covers, and which request last gave each person a password."""

from gateway.storage.clock import SteadyClock
from gateway.storage.db import Database
from shared.frozen_model import FrozenModel


class AskedPlan(FrozenModel):
    approval: str
    plan: str
    """The digest of the whole request's resolved calls and dates."""
    parts: tuple[str, ...]
    """The keys of the parts that the approvers were shown, in that order."""
    spent: frozenset[str] = frozenset()
    """Those that have had their fix. Consent is for one fix, so another needs a new approval."""
    extended: frozenset[str] = frozenset()
    """Those whose end was moved. The ledger has no row for that, and a case that asks again is told it from here."""


class IssuedPassword(FrozenModel):
    reference: str
    case: str
    at: float


class RequestRecords:
    def __init__(self, db: Database, clock: SteadyClock) -> None:
        self._db, self._clock = db, clock

    def asked(self, case: str) -> AskedPlan | None:
        row = self._db.one("SELECT record FROM asked_plans WHERE case_number = ?", case)
        return AskedPlan.model_validate_json(row[0]) if row else None

    def note_asked(self, case: str, asked: AskedPlan) -> None:
        statement = "INSERT OR REPLACE INTO asked_plans VALUES (?, ?, ?)"
        self._db.run(statement, case, asked.approval, asked.model_dump_json())

    def spend(self, case: str, part: str) -> None:
        if asked := self.asked(case):
            self.note_asked(case, asked.model_copy(update={"spent": asked.spent | {part}}))

    def note_extended(self, case: str, part: str) -> None:
        if asked := self.asked(case):
            moved = {"spent": asked.spent | {part}, "extended": asked.extended | {part}}
            self.note_asked(case, asked.model_copy(update=moved))

    def issued(self, subject: str) -> IssuedPassword | None:
        row = self._db.one("SELECT reference, case_number, at FROM issued_passwords WHERE subject = ?", subject)
        return IssuedPassword(reference=row[0], case=row[1], at=row[2]) if row else None

    def note_issued(self, subject: str, reference: str, case: str) -> None:
        statement = "INSERT OR REPLACE INTO issued_passwords VALUES (?, ?, ?, ?)"
        self._db.run(statement, subject, reference, case, self._clock.now())
