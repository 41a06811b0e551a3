"""The guide's reads. They answer in English keys, which a Shape then spells."""

from collections.abc import Callable
from datetime import date, datetime, timedelta, timezone
from typing import Any

from practice.api.shapes import ref
from practice.office import Office
from practice.records import (
    PRIORITIES,
    SERVICE,
    STAFF,
    STATES,
    DeskCase,
    Json,
    RefusalError,
    Remark,
    invalid,
    state_named,
)

Query = dict[str, str]
FILES_A_CASE = 100
SORTS: dict[str, Callable[[DeskCase], float]] = {
    # Whole seconds, as in a database column, so that dates tie.
    "updated": lambda case: int(case.updated),
    "created": lambda case: int(case.created),
    "closed": lambda case: int(case.closed or 0),
    "priority": lambda case: case.priority,
}


def when(office: Office, at: float | None) -> datetime | None:
    zone = timezone(timedelta(hours=office.habits.utc_offset_hours))
    return None if at is None else datetime.fromtimestamp(at, zone)


def health(office: Office, query: Query) -> Json:
    missing = list(office.habits.missing_states)
    return {"ok": not missing, "server_time": when(office, office.clock()), "configured_states_missing": missing}


def capabilities(office: Office, query: Query) -> Json:
    habits = office.habits
    answer = {
        "credential": {
            "name": SERVICE,
            "scopes": sorted(habits.scopes),
            "rate_limit_per_minute": habits.per_minute,
            "max_lease_minutes": habits.max_lease_minutes,
        },
        "high_risk_mode": habits.high_risk_mode,
        "statuses": [
            {"id": number, "name": name, "key": "in_progress" if state == "working" else state}
            for state, (number, name) in STATES.items()
            if name not in habits.missing_states
        ],
        "transitions": {"En progreso": ["En espera", "Resuelto"], "En espera": ["En progreso"]},
        "priorities": [ref(*each) for each in PRIORITIES.items()],
    }
    return answer | ({"groups": [ref(*each) for each in office.groups.items()]} if habits.shows_groups else {})


def cases(office: Office, query: Query) -> Json:
    limit, page = min(max(_integer(query, "limit", 25), 10), 100), max(_integer(query, "page", 1), 1)
    filters = {name: value for name, value in query.items() if name not in ("limit", "page") and value}
    key = (frozenset(filters.items()), office.habits.lists_resolved_as_pending)
    if key not in office.listings:
        office.listings[key] = _listing(office, filters)
    found = office.listings[key]
    rows = [
        _facts(office, case) | {"subject": case.subject} | version(office, case)
        for case in found[(page - 1) * limit : page * limit]
    ]
    return {"cases": rows, "pagination": {"page": page, "limit": limit} | _total(office, found)}


def detail(office: Office, case: DeskCase, query: Query) -> Json:
    case.unseen_edit = False
    content: Json = {"untrusted": True, "subject": case.subject, "description": case.description}
    if (shown := office.habits.comments_in_detail) is not None:
        remarks = _visible(office, case)
        content["comments"] = [_remark(office, each) for each in remarks[max(len(remarks) - shown, 0) :]]
        content["comments_total"] = len(remarks)
    return {
        "system_metadata": _facts(office, case)
        | {"concurrency": {"version": case.version, "lease": lease(office, case)}},
        "user_content": content,
        "agent_history": _events(office, case, only_agent=True)[-50:],
        "attachments": _files(case) if "attachments:read" in office.habits.scopes else [],
        "policy": {
            "high_risk_mode": office.habits.high_risk_mode,
            "can_comment_publicly": office.habits.high_risk_mode == "allow",
        },
    }


def comments(office: Office, case: DeskCase, query: Query) -> Json:
    return _nested(office, "comments", [_remark(office, each) for each in _visible(office, case)], query)


def history(office: Office, case: DeskCase, query: Query) -> Json:
    return _nested(office, "history", _events(office, case, only_agent=False), query)


def attachments(office: Office, case: DeskCase, query: Query) -> Json:
    return _nested(office, "attachments", _files(case), query)


def download(office: Office, query: Query) -> tuple[str, bytes]:
    """The name and the content of the attachment with that Id."""
    if office.habits.high_risk_mode != "allow":
        raise RefusalError("APPROVAL_REQUIRED", operation="attachment_download")
    case_id, position = divmod(_integer(query, "Id", 0), FILES_A_CASE)
    case = office.cases.get(case_id)
    if case is None or position >= len(case.attachments):
        raise RefusalError("NOT_FOUND")
    return case.attachments[position], case.contents.get(case.attachments[position], b"")


def version(office: Office, case: DeskCase) -> Json:
    return {"version": case.version} if office.habits.versions_in_answers else {}


def lease(office: Office, case: DeskCase) -> Json:
    return {"agent_id": case.lease.agent_id, "expires_at": when(office, case.lease.until)} if case.lease else {}


def _facts(office: Office, case: DeskCase) -> Json:
    return {
        "id": case.id,
        "number": case.number,
        "status": ref(*STATES[case.state]),
        "priority": ref(case.priority, PRIORITIES[case.priority]),
        "group": ref(case.group, office.groups.get(case.group or 0)),
        "category": ref(case.category, f"Categoría {case.category}" if case.category else None),
        "type": case.type,
        "assignee": ref(STAFF.get(case.assignee, 99) if case.assignee else None, case.assignee),
        "requester_email": case.requester,
        "created_at": when(office, case.created),
        "updated_at": when(office, case.updated),
        "closed_at": when(office, case.closed),
    } | ({"sla_due_at": when(office, case.sla_due)} if office.habits.shows_sla else {})


def _visible(office: Office, case: DeskCase) -> list[Remark]:
    return [each for each in case.comments if not each.internal or "comments:write" in office.habits.scopes]


def _remark(office: Office, remark: Remark) -> Json:
    return {
        "author": remark.author,
        "is_internal": remark.internal,
        "message": remark.text,
        "created_at": when(office, remark.at),
    } | ({"author_type": remark.role} if office.habits.shows_authors_role else {})


def _events(office: Office, case: DeskCase, *, only_agent: bool) -> list[Json]:
    return [
        {"created_at": when(office, each.at), "author": each.author, "action": each.action, "detail": each.detail}
        for each in case.events
        if each.role == "agent" or not only_agent
    ]


def _files(case: DeskCase) -> list[Json]:
    return [
        {"id": case.id * FILES_A_CASE + n, "filename": name, "size": len(case.contents.get(name, b""))}
        for n, name in enumerate(case.attachments)
    ]


def _total(office: Office, rows: list[Any]) -> Json:
    return {"total": len(rows)} if office.habits.shows_totals else {}


def _nested(office: Office, name: str, rows: list[Json], query: Query) -> Json:
    limit, offset = min(max(_integer(query, "limit", 50), 1), 200), max(_integer(query, "offset", 0), 0)
    ordered = rows[::-1] if _descending(query, "asc") else rows
    return {name: ordered[offset : offset + limit], "limit": limit, "offset": offset} | _total(office, rows)


def _integer(query: Query, name: str, default: int) -> int:
    try:
        return int(query.get(name, default))
    except ValueError:
        raise invalid(name, "debe ser un entero") from None


def _descending(query: Query, default: str) -> bool:
    order = query.get("order", default).lower()
    if order not in ("asc", "desc"):
        raise invalid("order", "debe ser ASC o DESC")
    return order == "desc"


def _listing(office: Office, filters: Query) -> list[DeskCase]:
    found = list(office.cases.values())
    for name in filters.keys() - {"sort", "order"}:
        found = list(filter(_test(office, filters, name), found))
    if (sort := filters.get("sort", "updated")) not in SORTS:
        raise invalid("sort", "orden desconocido")
    return sorted(found, key=SORTS[sort], reverse=_descending(filters, "desc"))


def _test(office: Office, filters: Query, name: str) -> Callable[[DeskCase], bool]:
    value = filters[name].casefold()
    match name:
        case "status" if value == "pending":
            done = ("closed",) if office.habits.lists_resolved_as_pending else ("closed", "resolved")
            return lambda case: case.state not in done
        case "status":
            state = state_named(value, name)
            return lambda case: case.state == state
        case "priority":
            return lambda case: value in (str(case.priority), PRIORITIES[case.priority].casefold())
        case "group" | "category":
            number = _integer(filters, name, 0)
            return lambda case: getattr(case, name) == number
        case "type":
            return lambda case: case.type.casefold() == value
        case "client":
            return lambda case: value in case.requester.casefold()
        case "unassigned":
            return lambda case: value != "1" or case.assignee is None
        case "q":
            return lambda case: value in f"{case.number} {case.subject} {case.description}".casefold()
        case "date_from":
            start = _midnight(office, name, value)
            return lambda case: case.created >= start
        case "date_to":
            end = _midnight(office, name, value) + 86400
            return lambda case: case.created < end
    return lambda case: True


def _midnight(office: Office, name: str, day: str) -> float:
    try:
        return (date.fromisoformat(day) - date(1970, 1, 1)).days * 86400 - office.habits.utc_offset_hours * 3600
    except ValueError:
        raise invalid(name, "debe ser YYYY-MM-DD") from None
