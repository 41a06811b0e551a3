"""What the pages' forms post to."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response

from console.operations.actions import Operator, ReadNotesError, Result
from console.operations.format import stop
from console.web.auth import SESSION, address, same
from console.web.rendering import ThisSite, bare_page, redirect
from shared.errors import FleetError

Text = Annotated[str, Form()]
MOST_AT_ONCE = 50


async def _same_origin(request: Request) -> None:
    if request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
        raise HTTPException(403, "This form was sent from another site.")


async def _signed(request: Request, site: ThisSite, csrf: Text = "") -> None:
    if not same(csrf, site.access.csrf(request)):
        raise HTTPException(403, "This form is from an earlier login. Load the page again.")


async def _acting(request: Request, site: ThisSite, back: Text = "/") -> "Acting":
    return Acting(request, site, back)


class Acting:
    def __init__(self, request: Request, site: ThisSite, back: str) -> None:
        self.operator = Operator(site.fleet, f"console ({address(request)})")
        self._finish = partial(site.back, request, back)
        self._ask_again = partial(site.page, request, "overrule", back=back)

    def on(self, steps: Sequence[Callable[[], Result]]) -> Response:
        results = []
        try:
            for step in steps:
                results.append(step())
        except ReadNotesError as unread:
            return self._ask_again(approval=unread.approval, review=unread.review)
        except FleetError as error:
            results.append(Result(status="refused", message=f"Not done: {stop(error)}"))
        return self._finish(results)


login = APIRouter()
router = APIRouter(dependencies=[Depends(_same_origin), Depends(_signed)])
ThisAct = Annotated[Acting, Depends(_acting)]


@login.get("/login")
async def login_page(back: str = "/") -> Response:
    return bare_page("login", back=back, problem="")


@login.post("/login", dependencies=[Depends(_same_origin)])
async def log_in(request: Request, site: ThisSite, token: Text = "", back: Text = "/") -> Response:
    if not site.access.accepts(request, token):
        return bare_page("login", 401, back=back, problem="That is not the operator token.")
    response = redirect(back)
    site.access.log_in(request, response)
    return response


@router.post("/logout")
async def log_out() -> Response:
    response = redirect("/login")
    response.delete_cookie(SESSION)
    return response


@router.post("/requeue")
def requeue(act: ThisAct, case: Annotated[list[str], Form(max_length=MOST_AT_ONCE)]) -> Response:
    return act.on([partial(act.operator.requeue, name) for name in case])


@router.post("/decide")
def decide(
    act: ThisAct, approval: Text, verb: Annotated[Literal["approve", "deny"], Form()], seen: Annotated[int, Form()] = 0
) -> Response:
    return act.on([partial(act.operator.decide_by_id, approval, verb, seen)])


@router.post("/pause")
def pause(act: ThisAct) -> Response:
    return act.on([act.operator.pause])


@router.post("/resume")
def resume(act: ThisAct) -> Response:
    return act.on([act.operator.resume])
