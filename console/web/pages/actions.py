"""What operators did lately."""

from fastapi import Request, Response

from console.web.rendering import Tab, ThisConsole, page_router

TAB = Tab(60, "/actions", "tab.actions")
router = page_router()


@router.get("/actions")
def actions(request: Request, console: ThisConsole) -> Response:
    return console.page(request, "actions", actions=console.fleet.store.audit_log.latest())
