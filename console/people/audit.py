"""Reading the audit log, and writing it as CSV."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import partial

from console.people.actor import Actor
from console.people.people import People
from shared.errors import FleetError
from shared.gateway.audit import MOST_RECORDS, AuditQuery, AuditRecord
from shared.store.cases.audit_log import Action, AuditLog
from shared.store.connection import StoreError

Search = Callable[[AuditQuery], list[AuditRecord]]
COLUMNS = ("number", "at", "action", "person", "via", "role", "case", "runbook", "accounts", "detail", "journal")
FORMULA_STARTS = tuple("=+-@＝＋－＠")


def searcher(actor: Actor, people: People, recent: Callable[[], AuditLog]) -> Search:
    """The gateway's log. A fleet with no gateway has only Redis's list of recent actions, which is not signed."""
    actor.require("view")
    if not actor.gateway:
        return partial(_search_actions, recent())
    with suppress(FleetError, StoreError):  # The search itself says so if the gateway is down.
        people.hand_over_unsigned()
    return actor.gateway.audit


def all_records(search: Search, query: AuditQuery) -> Iterator[AuditRecord]:
    """Every record that fits, newest first, a page at a time."""
    page = query.model_copy(update={"limit": MOST_RECORDS})
    while found := search(page):
        yield from found
        if len(found) < MOST_RECORDS:
            return
        page = page.model_copy(update={"before": found[-1].number})


def period(first: date | None, last: date | None, zone: tzinfo | None) -> dict[str, float | None]:
    """The `since` and `until` of a query for whole days in the team's zone."""
    if any(day and not 1971 <= day.year <= 9000 for day in (first, last)):
        raise FleetError("a date must lie between the years 1971 and 9000")
    if first and last and first > last:
        raise FleetError(f"the first day, {first}, is after the last, {last}")

    def midnight(day: date) -> float:
        return datetime.combine(day, time.min, zone).timestamp()

    return {"since": midnight(first) if first else None, "until": midnight(last + timedelta(1)) if last else None}


def csv_lines(records: Iterable[AuditRecord]) -> Iterator[str]:
    """With a byte order mark, without which Excel garbles accents."""
    yield "\ufeff" + _csv_line(COLUMNS)
    for record in records:
        cells = record.model_dump() | {"case": record.case or "", "accounts": "; ".join(record.accounts)}
        yield _csv_line(as_text(str(cells[column])) for column in COLUMNS)


def as_text(cell: str) -> str:
    """The cell, with an apostrophe before it if a spreadsheet would run it as a formula."""
    is_formula = cell.lstrip().startswith(FORMULA_STARTS) or cell.startswith(("\t", "\r", "\n"))
    return f"'{cell}" if is_formula else cell


def _csv_line(cells: Iterable[str]) -> str:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(cells)
    return line.getvalue()


def _search_actions(recent: AuditLog, query: AuditQuery) -> list[AuditRecord]:
    def fits(number: int, action: Action) -> bool:
        return (
            not query.account
            and query.case in ("", action.case)
            and query.person.casefold() in ("", action.by.casefold(), action.by.casefold().partition("@")[0])
            and (query.since is None or action.at >= query.since)
            and (query.until is None or action.at < query.until)
            and (query.before is None or number < query.before)
        )

    numbered = reversed(list(enumerate(reversed(recent.latest()), 1)))
    return [_as_record(number, action) for number, action in numbered if fits(number, action)][: query.limit]


def _as_record(number: int, action: Action) -> AuditRecord:
    at = datetime.fromtimestamp(action.at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return AuditRecord(
        number=number,
        at=at,
        action=action.verb,
        person=action.by,
        via="unchecked",
        case=action.case,
        detail=action.detail,
    )
