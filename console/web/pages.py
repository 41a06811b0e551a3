"""The pages. Each needs a login, and reads a bounded number of records."""

from typing import Annotated, get_args

from fastapi import APIRouter, Depends, Query, Request, Response

from console.operations.case_detail import dossier
from console.operations.client import REFERENCE, Fleet
from console.operations.status import GO_LIVE, meanwhile, overview, queue
from console.web.rendering import ThisSite
from console.web.trends import SHARE_DAYS, SPEND_DAYS, Period, trends
from shared.errors import FleetError
from shared.gateway.schemas import Approval, Unresolved
from shared.run.record import Run
from shared.store.cases.archive import MOST_CASES
from shared.store.cases.states import Listing

PAGE = 50


async def _logged_in(request: Request, site: ThisSite) -> None:
    site.access.csrf(request)


router = APIRouter(dependencies=[Depends(_logged_in)])


@router.get("/")
def glance(request: Request, site: ThisSite, period: Period = "day") -> Response:
    fleet = site.fleet
    state = overview(fleet, listed=PAGE)
    return site.page(
        request,
        "overview",
        fleet=state,
        trends=trends(fleet, state, period),
        period=period,
        runs=fleet.store.archive.latest(8),
        groups=fleet.group_names(),
        go_live=GO_LIVE,
        share_days=SHARE_DAYS,
        spend_days=SPEND_DAYS,
    )


@router.get("/cases")
def cases(
    request: Request,
    site: ThisSite,
    q: Annotated[str, Query(max_length=200)] = "",
    page: Annotated[int, Query(ge=1, le=MOST_CASES // PAGE)] = 1,
) -> Response:
    archive, words = site.fleet.store.archive, q.strip().removeprefix("#")
    found = archive.search(words, PAGE + 1) if words else archive.latest(PAGE + 1, (page - 1) * PAGE)
    is_reference = REFERENCE.fullmatch(words) and any(map(str.isdigit, words))
    return site.page(
        request,
        "cases",
        q=words,
        number=page,
        runs=[*(() if words or page > 1 else _in_hand(site.fleet)), *found[:PAGE]],
        more=len(found) > PAGE,
        groups=site.fleet.group_names(),
        look_up=is_reference and not any(run.entry.row.number == words for run in found),
    )


@router.get("/cases/{name}")
def case(request: Request, site: ThisSite, name: str) -> Response:
    return site.page(request, "case", case=dossier(site.fleet, name))


@router.get("/waiting")
def waiting(request: Request, site: ThisSite) -> Response:
    fleet, trouble = site.fleet, ""
    approvals: list[Approval] = []
    unresolved: list[Unresolved] = []
    try:
        if gateway := fleet.gateway:
            asked, unresolved = meanwhile(lambda: (gateway.approvals(), gateway.unresolved()))()
            approvals = [each for each in reversed(asked) if each.status == "pending"]
    except FleetError as error:
        trouble = f"Approvals and unresolved repairs cannot be shown: {error}"
    queues = {listing: queue(fleet, listing, PAGE) for listing in get_args(Listing)}
    at_gateway = {each.case for each in approvals}
    return site.page(
        request,
        "waiting",
        approvals=approvals,
        subjects={each.case: each.subject for each in queues["approval"].oldest},
        elsewhere=[each for each in queues["approval"].oldest if each.case not in at_gateway],
        unresolved=unresolved,
        queues=queues,
        trouble=trouble,
        most=PAGE,
    )


@router.get("/actions")
def actions(request: Request, site: ThisSite) -> Response:
    return site.page(request, "actions", actions=site.fleet.logbook.latest())


def _in_hand(fleet: Fleet) -> list[Run]:
    runs = fleet.store.runs
    return [run for run in map(runs.get, sorted(runs.in_flight())[:PAGE]) if run and run.subject]
