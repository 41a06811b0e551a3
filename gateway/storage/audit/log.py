"""Writing the audit log. Each record is signed, and holds the hash of the one before it."""

import asyncio
import json
from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from gateway.canonical import canonical, sha256, timestamp
from gateway.storage.db import Database
from shared.gateway.audit import AuditEntry

VERSION = 1
DOMAIN = b"kleefleet-audit:v1\n"
"""Signed with each record, so that no journal's line can pass for one."""
FIRST_LINK = "0" * 64
START, END = "audit_start", "audit_end"
"""The facts that say, signed, where the chain starts and ends. Records taken from either end are then missed."""
MOST_DETAIL = 2000
PRUNE_BATCH = 500


class Addition(NamedTuple):
    entry: AuditEntry
    at: str
    once: str | None = None


def names_of(entry: AuditEntry) -> set[tuple[str, str]]:
    """The names by which a record is found. An address is also found by its part before the @."""
    named = [("person", entry.person), *(("account", each) for each in entry.accounts)]
    return {(kind, each.casefold()) for kind, name in named for each in (name, name.partition("@")[0]) if each}


def seconds_of(moment: str) -> float:
    return datetime.fromisoformat(moment).timestamp()


def link_to(payload: bytes, signature: bytes) -> str:
    """It covers the signature too, so the signed end of the chain vouches for every stored byte."""
    return sha256(payload + signature)


def mark_bytes(name: str, number: int, link: str) -> bytes:
    return DOMAIN + canonical([name, number, link])


def read_mark(db: Database, name: str) -> dict[str, Any]:
    """A record's number, with the hash that the next record must hold."""
    return dict(json.loads(stored)) if (stored := db.fact(name)) else {"number": 0, "link": FIRST_LINK}


class AuditLog:
    def __init__(self, db: Database, key: Ed25519PrivateKey) -> None:
        self._db, self._key = db, key

    def has(self, once: str) -> bool:
        return self._db.one("SELECT 1 FROM audit WHERE once = ?", once) is not None

    def add(self, entry: AuditEntry, *, once: str | None = None, at: str | None = None) -> None:
        """Sign the entry, unless one was signed under the key `once`. It joins the transaction that is open."""
        with self._db.transaction():
            if not (once and self.has(once)):
                self.extend([Addition(entry, at or timestamp(), once)])

    def extend(self, additions: Iterable[Addition]) -> None:
        """Sign them all, and then the chain's new end."""
        db = self._db
        with db.transaction():
            last = read_mark(db, END)
            number, link = last["number"], last["link"]
            for entry, at, once in additions:
                number += 1
                record = entry.model_dump() | {"detail": entry.detail[:MOST_DETAIL], "number": number, "at": at}
                payload = canonical({"version": VERSION, "previous_hash": link, "record": record})
                signature = self._key.sign(DOMAIN + payload)
                db.run(
                    "INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?, ?)",
                    *(number, seconds_of(at), entry.case, entry.journal or None, once, payload, signature),
                )
                self._index(number, names_of(entry))
                link = link_to(payload, signature)
            self._mark(END, number, link)

    async def prune(self, before: float) -> None:
        """Remove the oldest records up to the first that is not older than `before`, and record that it was done."""
        db = self._db
        first_kept = db.one("SELECT min(number) FROM audit WHERE at >= ?", before)
        limit = first_kept[0] if first_kept and first_kept[0] else read_mark(db, END)["number"] + 1
        if not db.one("SELECT 1 FROM audit WHERE number < ?", limit):
            return
        self.add(AuditEntry(action="prune", detail=f"records before number {limit}, by gateway.audit_days"))
        oldest = "SELECT number, payload, signature FROM audit WHERE number < ? ORDER BY number LIMIT ?"
        while batch := db.run(oldest, limit, PRUNE_BATCH).fetchall():
            number, payload, signature = batch[-1]
            with db.transaction():
                db.run("DELETE FROM audit WHERE number <= ?", number)
                db.run("DELETE FROM audit_names WHERE number <= ?", number)
                self._mark(START, number, link_to(payload, signature))
            await asyncio.sleep(0.01)

    def _index(self, number: int, names: Iterable[tuple[str, str]]) -> None:
        for kind, name in names:
            self._db.run("INSERT INTO audit_names VALUES (?, ?, ?)", kind, name, number)

    def _mark(self, name: str, number: int, link: str) -> None:
        signature = self._key.sign(mark_bytes(name, number, link)).hex()
        self._db.set_fact(name, json.dumps({"number": number, "link": link, "signature": signature}))
