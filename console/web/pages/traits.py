"""What the fleet has learned about the desk."""

from fastapi import Request, Response

from console.operations.traits import read_traits
from console.web.rendering import Tab, ThisConsole, page_router

TAB = Tab(50, "/traits", "tab.traits")
router = page_router()


@router.get("/traits")
def traits(request: Request, console: ThisConsole) -> Response:
    return console.page(request, "traits", traits=read_traits(console.fleet.redis))
