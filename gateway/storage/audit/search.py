"""Searching the audit log."""

import json
from typing import Any

from gateway.storage.db import Database
from shared.gateway.audit import AuditQuery, AuditRecord

Condition = tuple[str, tuple[Any, ...]]
NEWEST = 2**62
RECENT_RECORDS = 20_000

_NAMED = "SELECT number FROM audit_names WHERE kind = ? AND name = ?"
_IS_NAMED = f"EXISTS ({_NAMED} AND number = audit.number)"
# An account's story is that of its cases: a decision names a case, and only a run names the account.
_AMONG_THE_ACCOUNTS = f"""number IN ({_NAMED} UNION
    SELECT number FROM audit WHERE case_number IN (SELECT case_number FROM audit WHERE number IN ({_NAMED})))"""
_ABOUT_THE_ACCOUNT = f"""({_IS_NAMED} OR EXISTS (
    SELECT 1 FROM audit AS sibling
    WHERE case_number = audit.case_number AND EXISTS ({_NAMED} AND number = sibling.number)))"""
_DAY = "CAST(at / 86400 AS INTEGER)"  # As the index `audit_day` has it.
# A clock can go back, so any day may hold the lowest or the highest number. This steps through the days that have any.
_NUMBERS_OF_DAYS = f"""WITH RECURSIVE days (day) AS (
        SELECT min({_DAY}) FROM audit WHERE {_DAY} >= ?1
        UNION ALL SELECT (SELECT min({_DAY}) FROM audit WHERE {_DAY} > day) FROM days WHERE day < ?2)
    SELECT min((SELECT min(number) FROM audit WHERE {_DAY} = day)),
        max((SELECT max(number) FROM audit WHERE {_DAY} = day))
    FROM days WHERE day <= ?2"""


def search(db: Database, query: AuditQuery) -> list[AuditRecord]:
    """The records that meet every condition, newest first."""
    newest = query.before - 1 if query.before else NEWEST
    conditions: list[Condition] = []
    if query.since is not None or query.until is not None:
        # The range of numbers first, so that no record outside it is read.
        period = (query.since or 0, NEWEST if query.until is None else query.until)
        ((oldest, last),) = db.run(_NUMBERS_OF_DAYS, *(seconds // 86_400 for seconds in period)).fetchall()
        newest = min(newest, last or 0)
        conditions.append(("number >= ? AND +at >= ? AND +at < ?", (oldest, *period)))
    conditions.append(("number <= ?", (newest,)))
    if query.case:
        conditions.append(("case_number = ?", (query.case,)))
    account = query.account.casefold()
    # A rare account's records are gathered first, and a common one's are met on the way down.
    is_rare = bool(account) and not _is_common(db, account, newest, query.limit)
    if account:
        conditions.append((_AMONG_THE_ACCOUNTS if is_rare else _ABOUT_THE_ACCOUNT, ("account", account) * 2))
    if query.person:
        # An approver may have thousands of records, so the search starts from those only if nothing else is narrower.
        by_person = _IS_NAMED if is_rare or query.case else f"number IN ({_NAMED})"
        conditions.append((by_person, ("person", query.person.casefold())))
    where = " AND ".join(condition for condition, _ in conditions)
    values = [value for _, each in conditions for value in each]
    rows = db.run(f"SELECT payload FROM audit WHERE {where} ORDER BY number DESC LIMIT ?", *values, query.limit)
    return [AuditRecord.model_validate(json.loads(payload)["record"]) for (payload,) in rows]


def _is_common(db: Database, account: str, newest: int, wanted: int) -> bool:
    """Whether the recent records alone would fill the page."""
    ((top,),) = db.run("SELECT coalesce(max(number), 0) FROM audit WHERE number <= ?", newest).fetchall()
    recent = f"SELECT count(*) FROM ({_NAMED} AND number BETWEEN ? AND ? LIMIT ?)"
    ((lately,),) = db.run(recent, "account", account, top - RECENT_RECORDS, top, wanted).fetchall()
    return bool(lately >= wanted)
