"""The cases."""

from typing import Annotated

from fastapi import Query, Request, Response

from console.operations.case_detail import read_case_detail
from console.operations.client import REFERENCE, Fleet
from console.web.rendering import Tab, ThisConsole, page_router
from shared.run.record import Run
from shared.store.cases.archive import MOST_CASES

PAGE = 50
TAB = Tab(30, "/cases", "tab.cases")
router = page_router()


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


def _in_hand(fleet: Fleet) -> list[Run]:
    runs = fleet.store.runs
    return [run for run in map(runs.get, sorted(runs.in_flight())[:PAGE]) if run and run.subject]
