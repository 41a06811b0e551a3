"""The incidents of runbooks: one for each outage of a target, with the cases and alerts that report it.

A probe that sees the fault opens one. Whether it is repaired is read from the ledger, so no crash can part the two.
"""

from dataclasses import dataclass
from datetime import tzinfo
from sqlite3 import Row

from gateway.repairs.decisions import PROOF_SECONDS
from gateway.repairs.ledger import Attempt, Target
from gateway.storage.clock import SteadyClock
from gateway.storage.db import Database
from shared.gateway.holds import time_text
from shared.gateway.incidents import (
    ALERT_PREFIX,
    NAMED_REPORTS,
    QUIET_SECONDS,
    Incident,
    IncidentRepair,
    RepairedCase,
    Report,
)
from shared.gateway.schemas import RepairResult, call_text
from shared.project.runbook import Runbook
from shared.runtime.alerts import Alerts

QUIET_WHILE_WAITING_SECONDS = 8 * 86_400
"""For how long an incident stays open with no report, while its fix waits for a hold to end or for approval."""
SERVES_SECONDS = 86_400
"""For how long a proof serves the cases that had reported its outage, and have yet to hear of it."""
MOST_LISTED = 100
NEEDS_A_PERSON = ("failed", "cooling", "recurring", "refused")
"""Outcomes for which a case is handed over. An alert has no case, so the incident's alert tells of them."""


@dataclass(frozen=True)
class Reporter:
    """A case or an alert, and the target that it asks about."""

    case: str
    runbook: Runbook
    target: Target
    label: str
    """The target, as people name it."""


class Incidents:
    def __init__(self, db: Database, clock: SteadyClock, alerts: Alerts, zone: tzinfo | None, reports: int) -> None:
        self._db, self._clock, self._alerts = db, clock, alerts
        self._zone, self._reports_to_alert = zone, reports

    def note_fault(self, reporter: Reporter) -> None:
        """The reporter's probe has just seen the fault. One that returns soon after its end is the same outage."""
        now, runbook, target = self._clock.now(), reporter.runbook, reporter.target
        with self._db.transaction():
            row = self._latest(reporter)
            if row and self._is_current(row):
                id = row["id"]
                self._db.run("UPDATE incidents SET state = 'open', changed = ? WHERE id = ?", now, id)
            else:
                id = self._db.run(
                    "INSERT INTO incidents VALUES (NULL, ?, ?, ?, ?, 'open', ?, ?, NULL, 0)",
                    *(runbook.name, runbook.title, reporter.label, target.probe, now, now),
                ).lastrowid
            self._note_report(id, reporter.case, "faulty", is_told=False)

    def note_result(
        self, reporter: Reporter, result: RepairResult, last: Attempt | None, *, saw_fault: bool, saw_health: bool
    ) -> Incident | None:
        """The reporter's incident, if it has one. `last` is the target's last attempt as it now stands."""
        row = self._latest(reporter)
        if row is None or not (self._is_current(row) or self._is_resting_on(row, reporter.case, result)):
            return None
        id = row["id"]
        with self._db.transaction():
            is_repaired = self._follow_ledger(row, reporter.target, last, saw_health=saw_health)
            is_told = result.outcome == "proved" or (is_repaired and not saw_fault)
            self._note_report(id, reporter.case, result.outcome, is_told=is_told)
        (incident,) = self._read("id = ?", id)
        is_unheard = reporter.case.startswith(ALERT_PREFIX) and result.outcome in NEEDS_A_PERSON
        if not row["alerted"] and (is_unheard or incident.count >= self._reports_to_alert):
            self._db.run("UPDATE incidents SET alerted = 1 WHERE id = ?", id)
            self._alerts.send("incident", _alert_text(incident, result))
        return incident

    def repaired_in(self, reporter: Reporter) -> str:
        """The invocation that repaired an outage which the reporter was known to have before that, if any did."""
        row = self._latest(reporter)
        report = self._report(row["id"], reporter.case) if row and row["state"] == "repaired" else None
        if not (row and report and report["at"] <= row["changed"]):
            return ""
        # Once it has been told, the proof serves only a run that has to ask again.
        seconds = PROOF_SECONDS if report["is_told"] else SERVES_SECONDS
        return _repair_of(row).invocation if self._clock.now() - row["changed"] <= seconds else ""

    def repaired_cases(self) -> list[RepairedCase]:
        """The cases that have yet to hear of their incident's repair. One whose fix was denied stays a person's."""
        rows = self._db.run(
            "SELECT case_number, repair FROM incidents JOIN incident_reports ON incident = id"
            " WHERE state = 'repaired' AND changed > ? AND NOT is_told"
            " AND case_number NOT IN (SELECT coalesce(case_number, '') FROM approvals WHERE status = 'denied')"
            " ORDER BY at",
            self._clock.now() - SERVES_SECONDS,
        )
        cases = (row for row in rows if not row["case_number"].startswith(ALERT_PREFIX))
        return [RepairedCase(case=row["case_number"], invocation=_repair_of(row).invocation) for row in cases]

    def find(self, id: str) -> list[Incident]:
        return self._read("'INC-' || id = ?", id)

    def listed(self, runbook: str) -> list[Incident]:
        """Newest first. One case alone is an ordinary repair, and is left out."""
        return self._read(
            "? IN ('', runbook) AND id IN (SELECT incident FROM incident_reports GROUP BY incident"
            f" HAVING count(*) > 1 OR max(case_number LIKE ?)) ORDER BY id DESC LIMIT {MOST_LISTED}",
            *(runbook, f"{ALERT_PREFIX}%"),
        )

    def _follow_ledger(self, row: Row, target: Target, last: Attempt | None, *, saw_health: bool) -> bool:
        """Brings the incident's state and repair up to date, and says whether it is repaired."""
        id, update = row["id"], "UPDATE incidents SET state = ?, changed = ? WHERE id = ?"
        if last and last.state in ("started", "fixed"):
            return False  # Its fix or its proof is under way.
        if last and last.ended >= row["opened"] and last.reading == target.reading:
            repair = self._as_repair(last)
            self._db.run("UPDATE incidents SET repair = ? WHERE id = ?", repair.model_dump_json(), id)
            if repair.is_proved:
                self._db.run(update, "repaired", last.ended, id)
                if not row["repair"] or _repair_of(row).invocation != repair.invocation:
                    self._db.run("UPDATE incident_reports SET is_told = outcome = 'proved' WHERE incident = ?", id)
                return True
        if saw_health and row["state"] != "recovered":
            self._db.run(update, "recovered", self._clock.now(), id)
        return False

    def _as_repair(self, attempt: Attempt) -> IncidentRepair:
        at = self._clock.date(attempt.ended)
        return IncidentRepair(
            calls=", ".join(call_text(step.tool, step.args) for step in attempt.result.fixes),
            case=attempt.case,
            at=at,
            at_text=time_text(at, self._zone),
            is_proved=attempt.state == "proved",
            invocation=attempt.invocation,
        )

    def _note_report(self, id: int | None, case: str, outcome: str, *, is_told: bool) -> None:
        # A proof is checked again before its case is resolved, and that answer is only `healthy`.
        self._db.run(
            "INSERT INTO incident_reports VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
            " SET outcome = excluded.outcome, is_told = excluded.is_told"
            " WHERE NOT (outcome = 'proved' AND excluded.outcome = 'healthy')",
            *(id, case, self._clock.now(), outcome, is_told),
        )

    def _latest(self, reporter: Reporter) -> Row | None:
        statement = "SELECT * FROM incidents WHERE probe = ? AND runbook = ? ORDER BY id DESC LIMIT 1"
        return self._db.one(statement, reporter.target.probe, reporter.runbook.name)

    def _report(self, id: int, case: str) -> Row | None:
        return self._db.one("SELECT * FROM incident_reports WHERE incident = ? AND case_number = ?", id, case)

    def _is_current(self, row: Row) -> bool:
        """Whether a report that comes now is about this outage."""
        seconds = self._clock.now() - float(row["changed"])
        if row["state"] != "open":
            return seconds <= PROOF_SECONDS
        statement = "SELECT 1 FROM incident_reports WHERE incident = ? AND outcome IN ('scheduled', 'needs_approval')"
        return seconds <= (QUIET_WHILE_WAITING_SECONDS if self._db.one(statement, row["id"]) else QUIET_SECONDS)

    def _is_resting_on(self, row: Row, case: str, result: RepairResult) -> bool:
        """Whether an incident that is over is still this case's own."""
        has_its_fix = bool(row["repair"]) and _repair_of(row).invocation == result.fixed_in
        return has_its_fix or self._report(row["id"], case) is not None

    def _read(self, condition: str, *values: str | int) -> list[Incident]:
        rows = self._db.run(f"SELECT * FROM incidents WHERE {condition}", *values).fetchall()
        return [self._incident(row) for row in rows]

    def _incident(self, row: Row) -> Incident:
        statement = "SELECT case_number, at, outcome FROM incident_reports WHERE incident = ? ORDER BY rowid"
        reports = tuple(
            Report(case=case, at=self._clock.date(at), outcome=outcome)
            for case, at, outcome in self._db.run(statement, row["id"])
        )
        return Incident(
            id=f"INC-{row['id']}",
            title=row["title"],
            state="quiet" if row["state"] == "open" and not self._is_current(row) else row["state"],
            runbook=row["runbook"],
            target=row["target"],
            opened=self._clock.date(row["opened"]),
            count=len(reports),
            first=tuple(each.case for each in reports[:NAMED_REPORTS]),
            repair=_repair_of(row) if row["repair"] else None,
            reports=reports,
        )


def _repair_of(row: Row) -> IncidentRepair:
    return IncidentRepair.model_validate_json(row["repair"])


def _alert_text(incident: Incident, result: RepairResult) -> str:
    if incident.repair and incident.state == "repaired":
        standing = f"It was repaired and proved at {incident.repair.at_text}, by {incident.repair.calls}."
    elif incident.state == "recovered":
        standing = "Its probe now shows health, with no proved repair."
    elif result.held:
        standing = f"Its fix is held until {result.held.until_text}."
    else:
        standing = f"It is not repaired: {result.detail or result.outcome.replace('_', ' ')}."
    return f"{incident.heading}: reported by {', '.join(incident.first)}. {standing} {incident.how_to_see}"
