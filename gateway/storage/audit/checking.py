"""Checking the audit log with nothing but the public key.

The chain's two ends are signed, and each link covers a record with its signature. So a chain that is whole proves every
record. Their own signatures, which take far longer to check, are needed only to find where a broken one was changed.
"""

import sqlite3
from collections.abc import Iterator
from typing import Literal

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from gateway.storage.audit.log import (
    DOMAIN,
    END,
    FIRST_LINK,
    START,
    link_to,
    mark_bytes,
    names_of,
    read_mark,
    seconds_of,
)
from gateway.storage.db import Database
from shared.frozen_model import FrozenModel
from shared.gateway.audit import AuditRecord


class LogCheck(FrozenModel):
    status: Literal["complete", "incomplete", "invalid"]
    """`incomplete` is an authentic log that cites a journal which is gone."""
    problems: list[str]
    records: int
    last_number: int
    last_hash: str
    """Keep these two elsewhere: an older copy of the whole database passes every other check."""


class _Payload(FrozenModel):
    previous_hash: str
    record: AuditRecord


class _BrokenError(Exception):
    """The log is not as it was written."""


def check_log(db: Database, key: Ed25519PublicKey) -> tuple[LogCheck, set[str]]:
    """The finding, and the journals that the sound records cite."""
    db.run("BEGIN")  # One view of the log, while a gateway goes on writing it.
    try:
        found, cited = _check(db, key, each_signature=False)
        return _check(db, key, each_signature=True) if found.problems else (found, cited)
    finally:
        db.run("ROLLBACK")


def _check(db: Database, key: Ed25519PublicKey, *, each_signature: bool) -> tuple[LogCheck, set[str]]:
    count, problems, cited, end = 0, [], set(), read_mark(db, END)
    try:
        for record in _chain(db, key, each_signature=each_signature):
            count += 1
            cited.add(record.journal)
    except _BrokenError as broken:
        problems.append(str(broken))
    status: Literal["complete", "invalid"] = "invalid" if problems else "complete"
    found = LogCheck(status=status, problems=problems, records=count, last_number=end["number"], last_hash=end["link"])
    return found, cited - {""}


def _chain(db: Database, key: Ed25519PublicKey, *, each_signature: bool) -> Iterator[AuditRecord]:
    (number, link), end = _signed_mark(db, key, START), _signed_mark(db, key, END)
    for row in db.run("SELECT * FROM audit ORDER BY number"):
        payload, signature = _bytes(row["payload"]), _bytes(row["signature"])
        if each_signature and not _is_signed(key, signature, DOMAIN + payload):
            raise _BrokenError(f"record {row['number']} is not signed with this key")
        try:
            signed = _Payload.model_validate_json(payload)
            record, at = signed.record, seconds_of(signed.record.at)
        except ValueError:
            raise _BrokenError(f"record {row['number']} cannot be read") from None
        if (record.number, signed.previous_hash) != (number + 1, link):
            raise _BrokenError(f"record {record.number} does not follow record {number}")
        if not _is_indexed(db, row, record, at):
            raise _BrokenError(f"record {record.number} is filed under other names than it holds, so searches miss it")
        number, link = record.number, link_to(payload, signature)
        yield record
    if (number, link) != end:
        raise _BrokenError(f"the log ends at record {number}, and was signed as ending at record {end[0]}")


def _bytes(stored: object) -> bytes:
    """SQLite lets whoever edits a row put any type in it."""
    return stored if isinstance(stored, bytes) else b""


def _signed_mark(db: Database, key: Ed25519PublicKey, name: str) -> tuple[int, str]:
    mark = read_mark(db, name)
    place = (mark["number"], mark["link"])
    if place != (0, FIRST_LINK) and not _is_signed(key, bytes.fromhex(mark["signature"]), mark_bytes(name, *place)):
        raise _BrokenError(f"the log's {name.removeprefix('audit_')} is not signed with this key")
    return place


def _is_indexed(db: Database, row: sqlite3.Row, record: AuditRecord, at: float) -> bool:
    columns = (row["number"], row["at"], row["case_number"], row["journal"] or "")
    names = {tuple(each) for each in db.run("SELECT kind, name FROM audit_names WHERE number = ?", record.number)}
    return columns == (record.number, at, record.case, record.journal) and names == names_of(record)


def _is_signed(key: Ed25519PublicKey, signature: bytes, message: bytes) -> bool:
    try:
        key.verify(signature, message)
    except InvalidSignature:
        return False
    return True
