"""Searching the audit log."""

import json
from typing import Any

from gateway.storage.db import Database
from shared.gateway.audit import AuditQuery, AuditRecord

_NAMED = "SELECT number FROM audit_names WHERE kind = ? AND name = ?"
# An account's story is that of its cases: a decision names a case, and only a run names the account.
_OF_ACCOUNT = f"""{_NAMED} UNION
    SELECT number FROM audit WHERE case_number IN (SELECT case_number FROM audit WHERE number IN ({_NAMED}))"""


def search(db: Database, query: AuditQuery) -> list[AuditRecord]:
    """The records that meet every condition, newest first."""
    conditions: list[tuple[str, tuple[Any, ...]]] = [("number < ?", (query.before or 2**62,))]
    if query.case:
        conditions.append(("case_number = ?", (query.case,)))
    if query.person:
        conditions.append((f"number IN ({_NAMED})", ("person", query.person.casefold())))
    if query.account:
        conditions.append((f"number IN ({_OF_ACCOUNT})", ("account", query.account.casefold()) * 2))
    if query.since is not None or query.until is not None:
        # The range of numbers first, from the small index of times, so that no record outside it is read.
        period = (query.since or 0, 2**62 if query.until is None else query.until)
        span = db.run(
            "SELECT min(number), max(number) FROM audit INDEXED BY audit_at WHERE at >= ? AND at < ?", *period
        )
        conditions.append(("number BETWEEN ? AND ? AND +at >= ? AND +at < ?", (*span.fetchall()[0], *period)))
    where = " AND ".join(condition for condition, _ in conditions)
    values = [value for _, each in conditions for value in each]
    rows = db.run(f"SELECT payload FROM audit WHERE {where} ORDER BY number DESC LIMIT ?", *values, query.limit)
    return [AuditRecord.model_validate(json.loads(payload)["record"]) for (payload,) in rows]
