"""The monthly report: a page, a file to keep or send, and JSON."""

from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import HTMLResponse

from console.report.month import Month, read_month
from console.report.monthly import MonthlyReport, catch_up, read_report
from console.report.sheet import Sheet, as_file
from console.web.rendering import Tab, ThisConsole, WebConsole, is_refresh
from shared.errors import FleetError
from shared.store.report.ledger import Ledger

TAB = Tab(45, "/report", "tab.report")
REST_SECONDS = 15
"""However many people open the page, the desk is asked no more often."""
router = APIRouter()


@router.get("/report")
def page(request: Request, console: ThisConsole, month: str = "") -> Response:
    if is_refresh(request):  # An open page asks every few seconds, and uses only the banner.
        return console.banner(request)
    report = _asked_for(console, month)
    sheet = Sheet(report, console.words(request))
    return console.page(request, "report/page", sheet=sheet, months=_months_on_offer(console, report))


@router.get("/report.html")
def download(console: ThisConsole, month: str = "") -> Response:
    report = _asked_for(console, month)
    headers = {"Content-Disposition": f'attachment; filename="report-{report.month}.html"'}
    return HTMLResponse(as_file(report, console.fleet.settings), headers=headers)


@router.get("/api/v1/report", response_model=None)
def as_json(console: ThisConsole, month: str = "") -> Any:
    return _asked_for(console, month).model_dump()


def _asked_for(console: WebConsole, month: str) -> MonthlyReport:
    fleet = console.fleet
    try:
        wanted = read_month(month, fleet.store.clock(), fleet.settings.timezone)
    except FleetError as mistake:
        raise HTTPException(400, str(mistake)) from None
    if Ledger(fleet.redis).takes_turn("console", REST_SECONDS):
        catch_up(fleet)
    return read_report(fleet, wanted)


def _months_on_offer(console: WebConsole, report: MonthlyReport) -> list[str]:
    """Since the fleet began, newest first."""
    zone, months = console.fleet.settings.timezone, {report.month}
    month, first = Month.of(report.made, zone), Month.of(report.began or report.made, zone)
    while month >= first:
        months.add(str(month))
        month = month.plus(-1)
    return sorted(months, reverse=True)
