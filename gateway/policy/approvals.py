"""Approvals: durable, for exact calls, used once, and expiring."""

import json
import secrets
from collections.abc import Sequence
from typing import Any

from gateway.canonical import digest
from gateway.errors import RequestRefusedError
from gateway.storage.clock import SteadyClock
from gateway.storage.db import Database
from gateway.tools.call import ToolCall
from shared.gateway.approval_waits import ApprovalOutcome, ApprovalWait
from shared.gateway.schemas import Approval

OPEN = "status IN ('pending', 'approved')"
LEAST_SECONDS_TO_USE = 3600


def plan_of(calls: Sequence[ToolCall]) -> str:
    return json.dumps([(call.name, call.shown_args) for call in calls], ensure_ascii=False)


def _fingerprint(calls: Sequence[ToolCall], target: str) -> str:
    return digest([target, *(call.fingerprint for call in calls)])


def case_holder(case: str) -> str:
    return f"case {case}"


class Approvals:
    """A holder, which is a case or an agent's caller, has one open approval at most."""

    def __init__(self, db: Database, clock: SteadyClock, hours: float) -> None:
        self._db, self._clock, self._seconds = db, clock, hours * 3600

    def current(self, holder: str, calls: Sequence[ToolCall], target: str = "") -> Approval | None:
        """The holder's open approval of exactly these calls, or a denial of them that has not lapsed."""
        now = self._clock.now()
        row = self._db.one(
            "SELECT * FROM approvals WHERE holder = ? AND fingerprint = ? AND expires > ?"
            " AND status IN ('pending', 'approved', 'denied') ORDER BY rowid DESC LIMIT 1",
            *(holder, _fingerprint(calls, target), now),
        )
        return _approval(row, now) if row else None

    def ask(
        self,
        holder: str,
        calls: Sequence[ToolCall],
        target: str = "",
        *,
        case: str | None = None,
        runbook: str | None = None,
        agent: str | None = None,
    ) -> Approval:
        id, now = secrets.token_hex(8), self._clock.now()
        self.withdraw(holder)
        self._db.run(
            "INSERT INTO approvals VALUES (?, ?, ?, ?, ?, ?, ?, 'pending', ?, ?, NULL)",
            *(id, holder, _fingerprint(calls, target), case, runbook, agent, plan_of(calls), now, now + self._seconds),
        )
        return self.get(id)

    def is_first_of_its_kind(self, approval: Approval) -> bool:
        """False if another case already waits for the very same calls, as the cases of one outage do."""
        twin = self._db.one(
            f"SELECT 1 FROM approvals WHERE {OPEN} AND expires > ? AND id != ?"
            " AND fingerprint = (SELECT fingerprint FROM approvals WHERE id = ?)",
            *(self._clock.now(), approval.id, approval.id),
        )
        return twin is None

    def withdraw(self, holder: str) -> None:
        self._db.run(f"UPDATE approvals SET status = 'expired' WHERE holder = ? AND {OPEN}", holder)

    def lift_denials(self, holder: str) -> None:
        self._db.run("UPDATE approvals SET expires = decided WHERE holder = ? AND status = 'denied'", holder)

    def get(self, id: str) -> Approval:
        now = self._clock.now()
        if not (row := self._db.one("SELECT * FROM approvals WHERE id = ?", id)):
            raise RequestRefusedError(404, "not_found", "there is no approval with that id")
        return _approval(row, now)

    def decide(self, id: str, *, approve: bool) -> Approval:
        """An operator's decision on an approval that names no approvers."""
        self.require_decidable(id, approve=approve)
        self.settle(id, approved=approve, valid_seconds=min(self._seconds, LEAST_SECONDS_TO_USE))
        return self.get(id)

    def require_decidable(self, id: str, *, approve: bool) -> None:
        """Raises if it is too late for this decision. An approval that has not been used yet can still be denied.

        An agent's denial can be taken back too, since it has no case whose re-queue would lift it.
        """
        asked = self.get(id)
        status = asked.status
        if status == "expired":
            raise RequestRefusedError(
                410, status, f"approval {id} has expired; re-queue its case or send its request again"
            )
        if approve:
            is_reversible = status == "denied" and bool(asked.agent) and asked.expires > self._clock.now()
        else:
            is_reversible = status == "approved"
        if status != "pending" and not is_reversible:
            raise RequestRefusedError(409, status, f"approval {id} is already {status}")

    def settle(self, id: str, *, approved: bool, valid_seconds: float) -> None:
        """Records the outcome, which then stands for `valid_seconds` at least."""
        status = "approved" if approved else "denied"
        self._db.run("UPDATE approvals SET status = ?, decided = ? WHERE id = ?", status, self._clock.now(), id)
        self.extend(id, valid_seconds)

    def extend(self, id: str, seconds: float) -> None:
        """Keeps it from expiring in the next `seconds`."""
        self._db.run("UPDATE approvals SET expires = max(expires, ?) WHERE id = ?", self._clock.now() + seconds, id)

    def use(self, id: str) -> bool:
        statement = "UPDATE approvals SET status = 'used' WHERE id = ? AND status = 'approved' AND expires > ?"
        return self._db.run(statement, id, self._clock.now()).rowcount == 1

    def listed(self, case: str | None) -> list[Approval]:
        now = self._clock.now()
        if case:
            rows = self._db.run("SELECT * FROM approvals WHERE holder = ? ORDER BY rowid DESC", case_holder(case))
        else:
            rows = self._db.run(
                f"SELECT * FROM approvals WHERE rowid IN (SELECT rowid FROM approvals WHERE {OPEN} AND expires > ?"
                " UNION SELECT * FROM (SELECT rowid FROM approvals ORDER BY rowid DESC LIMIT 100)) ORDER BY rowid DESC",
                now,
            )
        return [_approval(row, now) for row in rows]

    def waits(self, open_within: float) -> list[ApprovalWait]:
        """Those of cases, unless they had expired `open_within` seconds ago. They bear the machine's dates."""
        now = self._clock.now()
        rows = self._db.run("SELECT * FROM approvals WHERE case_number IS NOT NULL AND expires >= ?", now - open_within)
        return [
            ApprovalWait(
                id=row["id"],
                asked=self._clock.date(row["created"]),
                outcome=_outcome(row, now),
                seconds=None if row["decided"] is None else row["decided"] - row["created"],
            )
            for row in rows
        ]

    def count_pending(self) -> int:
        statement = f"SELECT count(*) FROM approvals WHERE {OPEN} AND status = 'pending' AND expires > ?"
        return int(self._db.run(statement, self._clock.now()).fetchall()[0][0])


def _approval(row: Any, now: float) -> Approval:
    lapsed = row["status"] in ("pending", "approved") and row["expires"] <= now
    read = {"case": row["case_number"], "steps": json.loads(row["steps"])}
    return Approval.model_validate(dict(row) | read | ({"status": "expired"} if lapsed else {}))


def _outcome(row: Any, now: float) -> ApprovalOutcome:
    """What people decided, whatever became of it afterwards."""
    if row["decided"] is not None:
        return "denied" if row["status"] == "denied" else "approved"
    return "pending" if row["status"] == "pending" and row["expires"] > now else "lapsed"
