"""An operator's ruling on a run whose effects are unknown, and the separately signed receipt for it."""

import json
import os
from dataclasses import asdict
from typing import Any, Literal

from pydantic import Field

from gateway.invocations import SCOPE, agent_id
from gateway.storage.canonical import digest, sha256, timestamp
from gateway.storage.db import Store, fsync
from gateway.storage.idempotency import Claim, Claims
from gateway.storage.journal import Archive
from gateway.storage.verification import verify
from shared.errors import FleetError
from shared.gateway.schemas import Unresolved
from shared.project.toml_file import Table

RECEIPT_DOMAIN = b"symbi-invocation-resolution:v1\n"


class Evidence(Table):
    reference: str = Field(min_length=1, max_length=2048)
    sha256: str = Field(pattern=r"^(sha256:)?[0-9a-fA-F]{64}$")


class Review(Table):
    snapshot_hash: str
    outcome: Literal["completed", "failed", "no_effects"]
    rationale: str = Field(pattern=r"\S", max_length=8192)
    evidence: list[Evidence] = Field([], max_length=32)
    effects_stopped: Literal[True]


def unresolved(store: Store) -> list[Unresolved]:
    """Newest first. A repair that an operator has since repaired over is no longer waiting for anyone."""
    rows = store.run(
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
    """Works on the state folder itself, with the gateway running or not."""

    def __init__(self, archive: Archive) -> None:
        self._archive, self._store, self._claims = archive, archive.store, Claims(archive)

    def inspect(self, key: str) -> dict[str, Any]:
        claim = self._find(key)
        snapshot = self._snapshot(claim)
        status = {"queued": "in_progress", "running": "in_progress"}.get(claim.state, claim.state)
        recovery = None
        if claim.journal and snapshot["journal_sha256"]:
            run_id = snapshot["audit"]["run_id"]
            recovery = verify(self._archive.folder / claim.journal, self._archive.public_key, run_id).model_dump()
        return {
            "status": self._claims.verified_result(claim)["status"] if status == "settled" else status,
            "kind": claim.kind,
            "name": claim.name,
            "snapshot_hash": digest(snapshot),
            "snapshot": snapshot,
            "recovery": recovery,
            "resolution": json.loads(claim.receipt) if claim.receipt else None,
        }

    def reconcile(self, key: str, review: Review) -> dict[str, Any]:
        """The key is never run again. A repair's target is left with its cooldown, unless nothing was done to it."""
        with self._store.transaction():
            claim = self._find(key)
            if claim.receipt:
                earlier: dict[str, Any] = json.loads(claim.receipt)
                if earlier["payload"]["review"] != review.model_dump():
                    raise FleetError(f"invocation {key} was already reconciled, with a different review")
                return earlier
            if claim.state != "unresolved":
                why = "has a saved result" if claim.state == "settled" else "is still going on"
                raise FleetError(f"invocation {key} {why}, so there is nothing to reconcile")
            snapshot = self._snapshot(claim)
            if review.snapshot_hash != digest(snapshot):
                raise FleetError("the review's snapshot_hash is not the record's present one; inspect it again")
            receipt = self._receipt(snapshot, review)
            self._store.run(
                "UPDATE claims SET state = 'reconciled', receipt = ? WHERE id = ?", json.dumps(receipt), claim.id
            )
            self._store.run(
                "UPDATE repairs SET state = ? WHERE invocation = ? AND state IN ('started', 'unknown')",
                *("cleared" if review.outcome == "no_effects" else "ruled", claim.id),
            )
        fsync(self._store.log)
        return receipt

    def _receipt(self, snapshot: dict[str, Any], review: Review) -> dict[str, Any]:
        payload = {"version": 1, "snapshot": snapshot, "review": review.model_dump()}
        payload |= {"operator_uid": os.getuid(), "recorded_at": timestamp()}
        signed = json.dumps(payload, separators=(",", ":"), ensure_ascii=False).encode()
        return {"payload": payload, "signature": self._archive.key.sign(RECEIPT_DOMAIN + signed).hex()}

    def _find(self, key: str) -> Claim:
        if not (claim := self._claims.find(key.lower())):
            raise FleetError(f"there is no invocation {key} in {self._store.folder}")
        return claim

    def _snapshot(self, claim: Claim) -> dict[str, Any]:
        path = self._archive.folder / (claim.journal or "")
        fixed = {name: value for name, value in asdict(claim).items() if name not in ("state", "receipt", "result")}
        return {
            "scope": SCOPE,
            "id": claim.id,
            "request_hash": claim.request_hash,
            "agent_id": agent_id(claim.kind, claim.name),
            "claim_sha256": digest(fixed),
            "journal_sha256": sha256(path.read_bytes()) if path.is_file() else None,
            "audit": self._archive.audit(claim.journal) if claim.journal else None,
        }
