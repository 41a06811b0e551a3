"""The first page."""

from fastapi import Request, Response

from console.operations.status import GO_LIVE, read_status
from console.web.rendering import Tab, ThisConsole, page_router
from console.web.trends import SHARE_DAYS, SPEND_DAYS, Period, trends

PAGE = 50
TAB = Tab(10, "/", "tab.status")
router = page_router()


@router.get("/")
def status(request: Request, console: ThisConsole, period: Period = "day") -> Response:
    fleet = console.fleet
    state = read_status(fleet, listed=PAGE)
    return console.page(
        request,
        "status",
        fleet=state,
        trends=trends(fleet, state, period),
        period=period,
        runs=fleet.store.archive.latest(8),
        groups=fleet.group_names(),
        go_live=GO_LIVE,
        share_days=SHARE_DAYS,
        spend_days=SPEND_DAYS,
    )
