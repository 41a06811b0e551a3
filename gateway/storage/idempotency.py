"""Idempotency records: an Idempotency-Key is bound to one caller and one request, and its work is done at most once."""

import hmac
import json
from collections.abc import Container, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal
from uuid import NAMESPACE_URL, uuid5

from gateway.canonical import canonical
from gateway.errors import StorageDownError
from gateway.storage.journal import JournalFolder

Kind = Literal["agent", "repair", "check"]
RecordState = Literal["queued", "running", "settled", "unresolved", "reconciled"]
SCOPE = "http:input:v1"


@lru_cache(1024)
def agent_id(kind: Kind, name: str) -> str:
    """The lasting id of an agent, a runbook or a checked tool, which its journals are named after."""
    return str(uuid5(NAMESPACE_URL, f"kleefleet:{kind}:{name}"))


@dataclass(slots=True)
class IdempotencyRecord:
    """One row of the table `claims`, whose columns schema/1.sql explains."""

    id: str
    kind: Kind
    name: str
    caller: str
    request_hash: str
    state: RecordState = "queued"
    created: float = 0
    delivery: str | None = None
    journal: str | None = None
    result: bytes | None = None
    seal: str | None = None
    receipt: str | None = None


class IdempotencyRecords:
    def __init__(self, journals: JournalFolder) -> None:
        self._journals, self._db = journals, journals.db

    def find(self, key: str) -> IdempotencyRecord | None:
        row = self._db.one("SELECT * FROM claims WHERE id = ?", key)
        return IdempotencyRecord(*row) if row else None

    def in_state(self, state: RecordState, but: Container[str] = ()) -> list[IdempotencyRecord]:
        rows = self._db.run("SELECT id FROM claims WHERE state != 'settled' AND state = ? ORDER BY created", state)
        return [record for (key,) in rows.fetchall() if key not in but and (record := self.find(key))]

    def add(self, record: IdempotencyRecord) -> None:
        self._db.run(
            "INSERT INTO claims (id, kind, name, caller, request_hash, state, created, delivery)"
            " VALUES (?, ?, ?, ?, ?, 'queued', ?, ?)",
            *(record.id, record.kind, record.name, record.caller, record.request_hash, record.created, record.delivery),
        )

    def start(self, key: str, journal: str) -> None:
        self._db.run("UPDATE claims SET state = 'running', journal = ? WHERE id = ?", journal, key)

    def settle(self, record: IdempotencyRecord, journal_hash: str, result: Mapping[str, Any]) -> None:
        saved = canonical(result)
        self._db.run(
            "UPDATE claims SET state = ?, result = ?, seal = ?, delivery = NULL WHERE id = ?",
            *("unresolved" if result["status"] == "unresolved" else "settled", saved),
            *(self._seal(record, journal_hash, saved), record.id),
        )

    def leave_unresolved(self, key: str) -> None:
        self._db.run("UPDATE claims SET state = 'unresolved', delivery = NULL WHERE id = ?", key)

    def give_back(self, key: str) -> None:
        """Frees the key. Only for work that has changed nothing. A stored delivery goes back to waiting."""
        self._db.run("DELETE FROM claims WHERE id = ? AND delivery IS NULL", key)
        self._db.run("UPDATE claims SET state = 'queued', journal = NULL WHERE id = ?", key)

    def verified_result(self, record: IdempotencyRecord) -> dict[str, Any]:
        if not (record.journal and record.result and record.seal):
            return {}
        seal = self._seal(record, self._journals.hash_of(record.journal), record.result)
        if not hmac.compare_digest(record.seal, seal):
            raise StorageDownError("the saved result does not match its signed journal")
        result: dict[str, Any] = json.loads(record.result)
        return result

    def _seal(self, record: IdempotencyRecord, journal_hash: str, result: bytes) -> str:
        return self._journals.seal(journal_hash, f"{record.id} {record.caller} {record.request_hash}".encode(), result)
