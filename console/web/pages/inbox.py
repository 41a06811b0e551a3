"""The inbox: all that needs a person."""

from contextlib import suppress
from typing import Literal

from fastapi import Request, Response

from console.operations.client import ask_gateway
from console.views.inbox import NEEDS, WAITS, Need, with_text
from console.web.rendering import INBOX_ITEMS, Tab, ThisConsole, page_router
from shared.errors import FleetError
from shared.gateway.schemas import RememberedGroup

TAB = Tab(20, "/waiting", "tab.inbox")
router = page_router()


@router.get("/waiting")
def inbox(request: Request, console: ThisConsole, kind: Need | Literal[""] = "") -> Response:
    fleet, found = console.fleet, console.inbox(request)
    remembered: list[RememberedGroup] = []
    if fleet.gateway and not found.is_gateway_down:
        with suppress(FleetError):  # The next refresh says that the gateway is down.
            remembered = ask_gateway(fleet.gateway.remembered_groups)()
    return console.page(
        request,
        "inbox/page",
        inbox=found,
        kind=kind,
        kinds=[each for each in NEEDS if found.counts[each] or each == kind],
        items=with_text(fleet, (found.of(kind) if kind else found.of(*NEEDS))[:INBOX_ITEMS]),
        waits={each: found.of(each) for each in WAITS if found.counts[each]},
        remembered=remembered,
        catalogue=console.files.catalogue(),
    )
