"""The runbooks: what each has done, and a box in which to try a text against them."""

from collections.abc import Mapping
from typing import Annotated, Any

from fastapi import HTTPException, Query, Request, Response

from console.views.case_index import Filter
from console.views.runbook_figures import figures_by_runbook
from console.web.rendering import Tab, ThisConsole, is_refresh, page_router
from shared.project.runbook import Runbook

TAB = Tab(40, "/runbooks", "tab.runbooks")
CASES_SHOWN, MATCHES_SHOWN, TEXT_LENGTH = 10, 5, 2_000
TRIAL_REQUESTER = "ana@example.org"
Tried = Annotated[str, Query(max_length=2 * TEXT_LENGTH)]  # A browser sends each line's end as two characters.
router = page_router()


@router.get("/runbooks")
def runbooks(request: Request, console: ThisConsole, text: Tried = "") -> Response:
    return console.page(request, "runbooks/list", **_shared(request, console, text))


@router.get("/runbooks/{name}")
def runbook(request: Request, console: ThisConsole, name: str, text: Tried = "") -> Response:
    found = console.files.catalogue().runbooks.get(name)
    if found is None:
        raise HTTPException(404, console.words(request)("runbook.missing", name=name[:64]))
    return console.page(
        request,
        "runbooks/one",
        runbook=found,
        lines=console.cases.select(Filter(runbook=name)).lines[:CASES_SHOWN],
        groups=console.fleet.group_names(),
        **_shared(request, console, text),
    )


def _shared(request: Request, console: ThisConsole, text: str) -> dict[str, Any]:
    catalogue = console.files.catalogue()
    is_tried = text.strip() and catalogue.runbooks and not is_refresh(request)
    return {
        "catalogue": catalogue,
        "figures": figures_by_runbook(console.cases.worked().values()),
        "keep_days": console.fleet.settings.keep_days,
        "cut_to": console.cases.cut_to(),
        "text": text,
        "text_length": TEXT_LENGTH,
        "trial": _try(text, catalogue.runbooks) if is_tried else None,
    }


def _try(text: str, runbooks: Mapping[str, Runbook]) -> dict[str, Any]:
    from console.evaluation.runbook_test import try_text  # Slow to import, and most consoles never need it.

    verdict, matches = try_text(text, TRIAL_REQUESTER, runbooks)
    likely = [each for each in matches if each.score > 0]
    return {"verdict": verdict, "matches": likely[:MATCHES_SHOWN]}
