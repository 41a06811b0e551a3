"""The list of cases, and each case's own page."""

import math
from collections import Counter
from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import Query, Request, Response

from console.operations.case_detail import detail_of
from console.operations.client import REFERENCE, as_row
from console.views.case_index import QUEUED_READ, QUEUED_SEARCHED, STATES, Filter, PresentState
from console.views.inbox import NEEDS, WAITS, read_inbox, with_text
from console.web import periods
from console.web.periods import PERIODS, PeriodName
from console.web.rendering import Tab, ThisConsole, is_refresh, page_router
from shared.run.card import what_it_says
from shared.store.cases.archive import MOST_CASES
from shared.store.cases.cards import Cards

TAB = Tab(30, "/cases", "tab.cases")
PAGE = 50
Typed = Annotated[str, Query(max_length=200)]
router = page_router()


@router.get("/cases")
def cases(
    request: Request,
    console: ThisConsole,
    q: Typed = "",
    state: Literal[PresentState, ""] = "",
    runbook: Typed = "",
    period: Literal[PeriodName, ""] = "",
    page: Annotated[int, Query(ge=1, le=2 * MOST_CASES // PAGE)] = 1,
) -> Response:
    fleet, words = console.fleet, q.strip().removeprefix("#")
    since = PERIODS[period].start(fleet.store.clock(), console.words(request)) if period else 0
    found = console.cases.select(Filter(words, runbook, since), QUEUED_SEARCHED if words else QUEUED_READ)
    lines = [line for line in found.lines if line.state == state] if state else found.lines
    page = min(page, max(math.ceil(len(lines) / PAGE), 1))  # The list may have shrunk since the link was made.
    is_filtered, shows_queued = bool(words or runbook or period), state in ("", "queued")
    chosen = {"q": words, "state": state, "runbook": runbook, "period": period}
    is_reference = REFERENCE.fullmatch(words) and any(map(str.isdigit, words))
    return console.page(
        request,
        "cases/list",
        **chosen,
        address=lambda **changed: _address(chosen | changed),
        number=page,
        lines=lines[(page - 1) * PAGE : page * PAGE],
        first=(page - 1) * PAGE + 1,
        listed=len(lines),
        has_more=len(lines) > page * PAGE,
        totals=Counter({each: found.totals[each] for each in STATES if found.totals[each] or each == state}),
        unlisted=found.unlisted if shows_queued else 0,
        is_undercounted=is_filtered and found.unlisted > 0,
        has_unread=bool(words or runbook) and shows_queued and len(fleet.store.backlog) > 0,
        cut_to=console.cases.cut_to(),
        runbooks=sorted({*console.files.catalogue().runbooks, runbook} - {""}),
        periods=dict.fromkeys(filter(None, [*periods.offered(fleet.settings.keep_days), period])),
        groups=fleet.group_names(),
        keep_days=fleet.settings.keep_days,
        look_up=is_reference and not lines,
    )


@router.get("/cases/{name}")
def case(request: Request, console: ThisConsole, name: str) -> Response:
    fleet = console.fleet
    row, from_desk = fleet.known(name), None
    if row is None:  # Such as a similar case from the desk's past, or one that is still queued.
        if is_refresh(request):  # No refresh should cost the desk a request.
            return console.banner(request)
        from_desk = fleet.read(name)
        row = as_row(from_desk)
    detail = detail_of(fleet, row, console.words(request))
    is_down = console.health(request).gateway.health == "down"
    inbox = read_inbox(fleet, PAGE, case=detail.case, is_gateway_down=is_down)
    card = Cards(fleet.redis).get(row.id)
    card = card if card and card.number == row.number else None
    just_read = from_desk or fleet.store.runs.case(row.id)
    briefing = next((run.briefing for run in detail.runs if run.briefing), None)
    return console.page(
        request,
        "cases/one",
        case=detail,
        card=card,
        text=what_it_says(just_read) if just_read else card,
        inbox=inbox,
        items=with_text(fleet, inbox.of(*NEEDS, *WAITS)),
        catalogue=console.files.catalogue(),
        similar=briefing.similar if briefing else (),
    )


def _address(filters: dict[str, str]) -> str:
    return f"/cases?{urlencode({name: value for name, value in filters.items() if value})}".rstrip("?")
