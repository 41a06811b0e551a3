"""An operator's ruling on a run whose effects are unknown, and the separately signed receipt for it."""

import json
import os
from dataclasses import asdict
from typing import Any, Literal

from pydantic import Field

from gateway.canonical import digest, sha256, timestamp
from gateway.storage.db import Database
from gateway.storage.idempotency import SCOPE, IdempotencyRecord, IdempotencyRecords, agent_id
from gateway.storage.journal import JournalFolder
from gateway.storage.syncs import fsync
from gateway.storage.verification import verify
from shared.errors import FleetError
from shared.gateway.audit import AuditEntry
from shared.gateway.people import UNNAMED, Person
from shared.gateway.schemas import Unresolved
from shared.toml_file import StrictConfig

RECEIPT_DOMAIN = b"symbi-invocation-resolution:v1\n"


class CitedEvidence(StrictConfig):
    reference: str = Field(min_length=1, max_length=2048)
    sha256: str = Field(pattern=r"^(sha256:)?[0-9a-fA-F]{64}$")


class Review(StrictConfig):
    snapshot_hash: str
    outcome: Literal["completed", "failed", "no_effects"]
    rationale: str = Field(pattern=r"\S", max_length=8192)
    evidence: list[CitedEvidence] = Field([], max_length=32)
    effects_stopped: Literal[True]


def unresolved(db: Database) -> list[Unresolved]:
    """The invocations that wait for a ruling, newest first. A repair that has been repaired over since does not."""
    rows = db.run(
        "SELECT id, kind, name, created, case_number, plan FROM claims LEFT JOIN repairs ON invocation = id"
        " WHERE claims.state != 'settled' AND claims.state = 'unresolved' AND repairs.state IS NOT 'cleared'"
        " ORDER BY created DESC LIMIT 1000"
    )
    return [
        Unresolved(
            invocation=id,
            case=case,
            runbook=name if kind == "repair" else None,
            agent=name if kind == "agent" else None,
            steps=json.loads(plan or "[]"),
            started=created,
        )
        for id, kind, name, created, case, plan in rows
    ]


class Reconciler:
    """Inspects and rules on invocations. It works on the state folder itself, with the gateway running or not."""

    def __init__(self, journals: JournalFolder) -> None:
        self._journals, self._db, self._records = journals, journals.db, IdempotencyRecords(journals)

    def inspect(self, key: str) -> dict[str, Any]:
        record = self._find(key)
        snapshot = self._snapshot(record)
        status = {"queued": "in_progress", "running": "in_progress"}.get(record.state, record.state)
        recovery = None
        if record.journal and snapshot["journal_sha256"]:
            run_id = snapshot["audit"]["run_id"]
            recovery = verify(self._journals.folder / record.journal, self._journals.public_key, run_id).model_dump()
        return {
            "status": self._records.verified_result(record)["status"] if status == "settled" else status,
            "kind": record.kind,
            "name": record.name,
            "snapshot_hash": digest(snapshot),
            "snapshot": snapshot,
            "recovery": recovery,
            "resolution": json.loads(record.receipt) if record.receipt else None,
        }

    def reconcile(self, key: str, review: Review, by: Person = UNNAMED) -> dict[str, Any]:
        """Records the ruling, and gives its receipt. The key is never run again.

        A repair's target is left with its cooldown, unless nothing was done to it.
        """
        with self._db.transaction():
            record = self._find(key)
            if record.receipt:
                earlier: dict[str, Any] = json.loads(record.receipt)
                if earlier["payload"]["review"] != review.model_dump():
                    raise FleetError(f"invocation {key} was already reconciled, with a different review")
                return earlier
            if record.state != "unresolved":
                why = "has a saved result" if record.state == "settled" else "is still going on"
                raise FleetError(f"invocation {key} {why}, so there is nothing to reconcile")
            snapshot = self._snapshot(record)
            if review.snapshot_hash != digest(snapshot):
                raise FleetError("the review's snapshot_hash is not the record's present one; inspect it again")
            receipt = self._receipt(snapshot, review)
            self._db.run(
                "UPDATE claims SET state = 'reconciled', receipt = ? WHERE id = ?", json.dumps(receipt), record.id
            )
            self._db.run(
                "UPDATE repairs SET state = ?, counted = 1 WHERE invocation = ? AND state IN ('started', 'unknown')",
                *("cleared" if review.outcome == "no_effects" else "ruled", record.id),
            )
            self._journals.log.add(self._entry(record, review, by))
        fsync(self._db.log)
        return receipt

    def _entry(self, record: IdempotencyRecord, review: Review, by: Person) -> AuditEntry:
        fix = self._db.one("SELECT case_number FROM repairs WHERE invocation = ?", record.id)
        return AuditEntry(
            action="reconcile",
            person=by.name,
            # The command writes the records itself, so only a named operator's token has been checked.
            via="token" if by.proof == "token" else "unchecked",
            role=by.role,
            case=fix[0] if fix else None,
            runbook=record.name,
            detail=f"{review.outcome}: {review.rationale}",
            journal=record.journal or "",
        )

    def _receipt(self, snapshot: dict[str, Any], review: Review) -> dict[str, Any]:
        payload = {"version": 1, "snapshot": snapshot, "review": review.model_dump()}
        payload |= {"operator_uid": os.getuid(), "recorded_at": timestamp()}
        signed = json.dumps(payload, separators=(",", ":"), ensure_ascii=False).encode()
        return {"payload": payload, "signature": self._journals.key.sign(RECEIPT_DOMAIN + signed).hex()}

    def _find(self, key: str) -> IdempotencyRecord:
        if not (record := self._records.find(key.lower())):
            raise FleetError(f"there is no invocation {key} in {self._db.folder}")
        return record

    def _snapshot(self, record: IdempotencyRecord) -> dict[str, Any]:
        path = self._journals.folder / (record.journal or "")
        fixed = {name: value for name, value in asdict(record).items() if name not in ("state", "receipt", "result")}
        return {
            "scope": SCOPE,
            "id": record.id,
            "request_hash": record.request_hash,
            "agent_id": agent_id(record.kind, record.name),
            "claim_sha256": digest(fixed),
            "journal_sha256": sha256(path.read_bytes()) if path.is_file() else None,
            "audit": self._journals.audit(record.journal) if record.journal else None,
        }
