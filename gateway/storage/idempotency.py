"""Durable claims: an Idempotency-Key is bound to one caller and one request, and its work is done at most once."""

import hmac
import json
from collections.abc import Container
from dataclasses import dataclass
from typing import Any, Literal

from gateway.errors import StorageDownError
from gateway.storage.canonical import canonical
from gateway.storage.journal import Archive

Kind = Literal["agent", "repair", "check"]


@dataclass(slots=True)
class Claim:
    id: str
    kind: Kind
    name: str
    caller: str
    request_hash: str
    state: Literal["queued", "running", "settled", "unresolved", "reconciled"] = "queued"
    created: float = 0
    delivery: str | None = None
    journal: str | None = None
    result: bytes | None = None
    seal: str | None = None
    receipt: str | None = None


class Claims:
    def __init__(self, archive: Archive) -> None:
        self._archive, self._store = archive, archive.store

    def find(self, key: str) -> Claim | None:
        row = self._store.one("SELECT * FROM claims WHERE id = ?", key)
        return Claim(*row) if row else None

    def in_state(self, state: str, but: Container[str] = ()) -> list[Claim]:
        rows = self._store.run("SELECT id FROM claims WHERE state != 'settled' AND state = ? ORDER BY created", state)
        return [claim for (key,) in rows.fetchall() if key not in but and (claim := self.find(key))]

    def make(self, claim: Claim) -> None:
        self._store.run(
            "INSERT INTO claims (id, kind, name, caller, request_hash, state, created, delivery)"
            " VALUES (?, ?, ?, ?, ?, 'queued', ?, ?)",
            *(claim.id, claim.kind, claim.name, claim.caller, claim.request_hash, claim.created, claim.delivery),
        )

    def start(self, key: str, journal: str) -> None:
        self._store.run("UPDATE claims SET state = 'running', journal = ? WHERE id = ?", journal, key)

    def settle(self, claim: Claim, journal: str, result: dict[str, Any]) -> None:
        saved = canonical(result)
        self._store.run(
            "UPDATE claims SET state = ?, result = ?, seal = ?, delivery = NULL WHERE id = ?",
            *("unresolved" if result["status"] == "unresolved" else "settled", saved),
            *(self._seal(claim, journal, saved), claim.id),
        )

    def leave_unresolved(self, key: str) -> None:
        self._store.run("UPDATE claims SET state = 'unresolved', delivery = NULL WHERE id = ?", key)

    def give_back(self, key: str) -> None:
        """Only for work that is known to have changed nothing. A stored delivery goes back to waiting."""
        self._store.run("DELETE FROM claims WHERE id = ? AND delivery IS NULL", key)
        self._store.run("UPDATE claims SET state = 'queued', journal = NULL WHERE id = ?", key)

    def verified_result(self, claim: Claim) -> dict[str, Any]:
        if not (claim.journal and claim.result and claim.seal):
            return {}
        if not hmac.compare_digest(claim.seal, self._seal(claim, claim.journal, claim.result)):
            raise StorageDownError("the saved result does not match its signed journal")
        result: dict[str, Any] = json.loads(claim.result)
        return result

    def _seal(self, claim: Claim, journal: str, result: bytes) -> str:
        return self._archive.seal(journal, f"{claim.id} {claim.caller} {claim.request_hash}".encode(), result)
