"""All that needs a person."""

from typing import get_args

from fastapi import Request, Response

from console.operations.client import ask_gateway
from console.operations.waiting import AtGateway, read_at_gateway, read_waiting_list, undecided
from console.web.rendering import Tab, ThisConsole, page_router
from shared.errors import FleetError
from shared.gateway.schemas import RememberedGroup, Unresolved
from shared.store.cases.states import Listing

PAGE = 50
TAB = Tab(20, "/waiting", "tab.inbox")
router = page_router()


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
