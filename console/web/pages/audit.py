"""The audit log: a page, a CSV file and a JSON route, which take the same conditions."""

from contextlib import suppress
from datetime import date, datetime
from itertools import chain, islice
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BeforeValidator, Field

from console.people.actor import Actor
from console.people.audit import Search, all_records, csv_lines, period, searcher
from console.web.access import ThisActor
from console.web.rendering import Tab, ThisConsole, WebConsole
from shared.errors import FleetError, UnavailableError
from shared.frozen_model import FrozenModel
from shared.gateway.audit import MOST_RECORDS, AuditQuery, AuditRecord
from shared.store.connection import StoreError

TAB = Tab(70, "/audit", "tab.audit")
PAGE = 100
router = APIRouter()

Day = Annotated[date | None, BeforeValidator(lambda typed: typed or None)]


class Conditions(FrozenModel):
    case: str = Field("", max_length=100)
    person: str = Field("", max_length=300)
    account: str = Field("", max_length=300)
    since: Day = None
    until: Day = None
    before: int | None = Field(None, ge=1, le=2**62)


Given = Annotated[Conditions, Query()]


@router.get("/audit")
def audit(request: Request, console: ThisConsole, actor: ThisActor, given: Given) -> Response:
    records: list[AuditRecord] = []
    trouble = ""
    try:
        records = _search(console, actor)(_query(console, given, PAGE + 1))
    except UnavailableError as outage:
        trouble = str(outage)
    conditions = given.model_dump(exclude={"before"}, exclude_defaults=True)
    older = urlencode(conditions | {"before": records[PAGE - 1].number}) if len(records) > PAGE else ""
    return console.page(
        request,
        "audit",
        given=given,
        rows=[(datetime.fromisoformat(each.at).timestamp(), each) for each in records[:PAGE]],
        conditions=urlencode(conditions),
        older=older,
        is_signed=actor.gateway is not None,
        audit_trouble=trouble,
    )


@router.get("/audit.csv")
def export(console: ThisConsole, actor: ThisActor, given: Given) -> Response:
    records = all_records(_search(console, actor), _query(console, given))
    first = list(islice(records, 1))  # Read now, so that an outage is an error and not an empty file.
    headers = {"Content-Disposition": 'attachment; filename="kleefleet-audit.csv"'}
    lines = csv_lines(chain(first, records))
    blocks = iter(lambda: "".join(islice(lines, MOST_RECORDS)), "")
    return StreamingResponse(blocks, media_type="text/csv", headers=headers)


@router.get("/api/v1/audit", response_model=None)
def as_json(console: ThisConsole, actor: ThisActor, given: Given) -> Any:
    return [each.model_dump() for each in _search(console, actor)(_query(console, given))]


def _search(console: WebConsole, actor: Actor) -> Search:
    return searcher(actor, console.auth.people, lambda: console.fleet.store.audit_log)


def _query(console: WebConsole, given: Conditions, limit: int = MOST_RECORDS) -> AuditQuery:
    case = given.case.strip().removeprefix("#")
    if case.isdecimal():  # The log knows a case by its number, and this may be an Id.
        with suppress(FleetError, StoreError):
            case = console.fleet.row(case).number
    try:
        days = period(given.since, given.until, console.fleet.settings.timezone)
    except FleetError as mistake:
        raise HTTPException(400, str(mistake)) from None
    names = {"case": case, "person": given.person.strip(), "account": given.account.strip()}
    return AuditQuery.model_validate(names | days | {"before": given.before, "limit": limit})
