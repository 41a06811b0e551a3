"""The first page: how the fleet stands, and what it has done."""

from fastapi import Request, Response

from console.views.case_index import Filter
from console.views.inbox import NEEDS, with_text
from console.web import periods
from console.web.periods import PERIODS, PeriodName
from console.web.rendering import Tab, ThisConsole, page_router
from console.web.trends import SPEND_DAYS, trends
from shared.store.cases.archive import SEEN_DAYS

TAB = Tab(10, "/", "tab.status")
NEEDS_SHOWN, CASES_SHOWN = 5, 8
router = page_router()


@router.get("/")
def status(request: Request, console: ThisConsole, period: PeriodName = "day") -> Response:
    fleet, say, store = console.fleet, console.words(request), console.fleet.store
    health, inbox = console.health(request), console.inbox(request)
    cases, since = console.cases.select(Filter()), PERIODS[period].start(store.clock(), say)
    lines = [line for line in cases.lines if line.at >= since]
    return console.page(
        request,
        "status",
        trends=trends(fleet, lines, PERIODS[period], say, is_shadow=health.is_shadow),
        cut_to=console.cases.cut_to(),
        period=period,
        periods=periods.offered(fleet.settings.keep_days),
        inbox=inbox,
        needs=with_text(fleet, inbox.of(*NEEDS)[:NEEDS_SHOWN]),
        lines=[line for line in lines if line.state != "queued"][:CASES_SHOWN],
        groups=fleet.group_names(),
        in_hand=cases.totals["working"],
        backlog=cases.totals["queued"],
        last_poll=store.polls.last_at(),
        share_days=SEEN_DAYS,
        spend_days=SPEND_DAYS,
    )
