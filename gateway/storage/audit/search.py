"""Searching the audit log."""

import json
from typing import Any

from gateway.storage.db import Database
from shared.gateway.audit import AuditQuery, AuditRecord

Condition = tuple[str, tuple[Any, ...]]
NEWEST = 2**62
RECENT_RECORDS = 20_000

_NAMED = "SELECT number FROM audit_names WHERE kind = ? AND name = ?"
# An account's story is that of its cases: a decision names a case, and only a run names the account.
_AMONG_THE_ACCOUNTS = f"""number IN ({_NAMED} UNION
    SELECT number FROM audit WHERE case_number IN (SELECT case_number FROM audit WHERE number IN ({_NAMED})))"""
_ABOUT_THE_ACCOUNT = f"""(EXISTS ({_NAMED} AND number = audit.number) OR EXISTS (
    SELECT 1 FROM audit AS sibling
    WHERE case_number = audit.case_number AND EXISTS ({_NAMED} AND number = sibling.number)))"""


def search(db: Database, query: AuditQuery) -> list[AuditRecord]:
    """The records that meet every condition, newest first."""
    newest = query.before - 1 if query.before else NEWEST
    conditions: list[Condition] = []
    if query.since is not None or query.until is not None:
        # The range of numbers first, from the small index of times, so that no record outside it is read.
        period = (query.since or 0, NEWEST if query.until is None else query.until)
        span = "SELECT min(number), max(number) FROM audit INDEXED BY audit_at WHERE at >= ? AND at < ?"
        ((oldest, last),) = db.run(span, *period).fetchall()
        newest = min(newest, last or 0)
        conditions.append(("number >= ? AND +at >= ? AND +at < ?", (oldest, *period)))
    conditions.append(("number <= ?", (newest,)))
    if query.case:
        conditions.append(("case_number = ?", (query.case,)))
    if query.person:
        conditions.append((f"number IN ({_NAMED})", ("person", query.person.casefold())))
    if query.account:
        conditions.append(_of_account(db, query.account.casefold(), newest, query.limit))
    where = " AND ".join(condition for condition, _ in conditions)
    values = [value for _, each in conditions for value in each]
    rows = db.run(f"SELECT payload FROM audit WHERE {where} ORDER BY number DESC LIMIT ?", *values, query.limit)
    return [AuditRecord.model_validate(json.loads(payload)["record"]) for (payload,) in rows]


def _of_account(db: Database, account: str, newest: int, wanted: int) -> Condition:
    """Two ways to the same records. A rare account's are gathered first, and a common one's are met on the way down."""
    ((top,),) = db.run("SELECT coalesce(max(number), 0) FROM audit WHERE number <= ?", newest).fetchall()
    recent = f"SELECT count(*) FROM ({_NAMED} AND number BETWEEN ? AND ? LIMIT ?)"
    ((lately,),) = db.run(recent, "account", account, top - RECENT_RECORDS, top, wanted).fetchall()
    return _ABOUT_THE_ACCOUNT if lately >= wanted else _AMONG_THE_ACCOUNTS, ("account", account) * 2
