"""The pages. Each needs a login, and reads a bounded number of records."""

from typing import Annotated, get_args

from fastapi import APIRouter, Depends, Query, Request, Response

from console.operations.case_detail import read_case_detail
from console.operations.client import REFERENCE, Fleet, ask_gateway
from console.operations.status import GO_LIVE, read_status
from console.operations.traits import read_traits
from console.operations.waiting import AtGateway, read_at_gateway, read_waiting_list, undecided
from console.web.rendering import ThisConsole
from console.web.trends import SHARE_DAYS, SPEND_DAYS, Period, trends
from shared.errors import FleetError
from shared.gateway.schemas import RememberedGroup, Unresolved
from shared.run.record import Run
from shared.store.cases.archive import MOST_CASES
from shared.store.cases.states import Listing

PAGE = 50


async def _logged_in(request: Request, console: ThisConsole) -> None:
    console.auth.csrf(request)


router = APIRouter(dependencies=[Depends(_logged_in)])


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


@router.get("/cases")
def cases(
    request: Request,
    console: ThisConsole,
    q: Annotated[str, Query(max_length=200)] = "",
    page: Annotated[int, Query(ge=1, le=MOST_CASES // PAGE)] = 1,
) -> Response:
    archive, words = console.fleet.store.archive, q.strip().removeprefix("#")
    found = archive.search(words, PAGE + 1) if words else archive.latest(PAGE + 1, (page - 1) * PAGE)
    is_reference = REFERENCE.fullmatch(words) and any(map(str.isdigit, words))
    is_first_page = not words and page == 1
    in_hand = _in_hand(console.fleet) if is_first_page else []
    return console.page(
        request,
        "cases",
        q=words,
        number=page,
        runs=[*in_hand, *found[:PAGE]],
        more=len(found) > PAGE,
        groups=console.fleet.group_names(),
        look_up=is_reference and not any(run.entry.row.number == words for run in found),
    )


@router.get("/cases/{name}")
def case(request: Request, console: ThisConsole, name: str) -> Response:
    return console.page(request, "case", case=read_case_detail(console.fleet, name))


@router.get("/waiting")
def waiting(request: Request, console: ThisConsole) -> Response:
    fleet, trouble = console.fleet, ""
    at_gateway = AtGateway()
    unresolved: list[Unresolved] = []
    remembered: list[RememberedGroup] = []
    try:
        if gateway := fleet.gateway:
            others = ask_gateway(lambda: (gateway.unresolved(), gateway.remembered_groups()))
            at_gateway = read_at_gateway(fleet)
            unresolved, remembered = others()
    except FleetError as error:
        trouble = f"Approvals and unresolved repairs cannot be shown: {error}"
    approvals = undecided(fleet, reversed(at_gateway.approvals))
    queues = {listing: read_waiting_list(fleet, listing, PAGE, at_gateway) for listing in get_args(Listing)}
    asked = {each.case for each in approvals}
    return console.page(
        request,
        "waiting",
        approvals=approvals,
        cases={each.case: each for each in queues["approval"].oldest},
        elsewhere=[each for each in queues["approval"].oldest if each.case not in asked],
        at_gateway=at_gateway,
        remembered=remembered,
        unresolved=unresolved,
        queues=queues,
        trouble=trouble,
        most=PAGE,
    )


@router.get("/traits")
def traits(request: Request, console: ThisConsole) -> Response:
    return console.page(request, "traits", traits=read_traits(console.fleet.redis))


@router.get("/actions")
def actions(request: Request, console: ThisConsole) -> Response:
    return console.page(request, "actions", actions=console.fleet.store.audit_log.latest())


def _in_hand(fleet: Fleet) -> list[Run]:
    runs = fleet.store.runs
    return [run for run in map(runs.get, sorted(runs.in_flight())[:PAGE]) if run and run.subject]
