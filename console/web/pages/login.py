"""Logging in, with a token or at the sign-on provider, and logging out."""

from typing import Annotated

import structlog
from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.responses import RedirectResponse

from console.web.auth import SIGN_ON, same, scheme
from console.web.forms import Text, check_csrf, check_origin
from console.web.rendering import ThisConsole, WebConsole, redirect
from shared.errors import FleetError, UnavailableError

log = structlog.get_logger()
router = APIRouter()

RETURN_PATH = "/login/return"
LONGEST_BACK = 1000


@router.get("/login")
def login_page(request: Request, console: ThisConsole, back: str = "/") -> Response:
    return _page(request, console, back)


@router.post("/login", dependencies=[Depends(check_origin)])
def log_in(request: Request, console: ThisConsole, token: Text = "", back: Text = "/") -> Response:
    try:
        if not console.auth.holder_of(request, token):
            return _page(request, console, back, 401, "wrong_token")
    except UnavailableError as outage:
        return _page(request, console, back, 503, "cannot_check", str(outage))
    response = redirect(back)
    console.auth.log_in(request, response, token)
    return response


def _needs_sign_on(console: ThisConsole) -> None:
    if not console.fleet.settings.oidc.issuer:
        raise HTTPException(404)


@router.get("/login/start", dependencies=[Depends(_needs_sign_on)])
def start_sign_on(request: Request, console: ThisConsole, back: str = "/") -> Response:
    from console.people import sign_on  # Its libraries load only where sign-on is used.

    settings = console.fleet.settings.oidc
    # The provider returns only to an address that is registered there, so a forged `Host` gains nothing.
    return_to = settings.redirect_url or f"{scheme(request)}://{request.url.netloc}{RETURN_PATH}"
    try:
        url, attempt = sign_on.begin(settings, return_to, back if len(back) <= LONGEST_BACK else "/")
    except FleetError as error:
        return _refused(request, console, back, error)
    response = RedirectResponse(url, 303)
    console.auth.begin_sign_on(request, response, attempt._asdict())
    return response


@router.get(RETURN_PATH, dependencies=[Depends(_needs_sign_on)])
def finish_sign_on(
    request: Request, console: ThisConsole, state: str = "", code: Annotated[str, Query(max_length=8192)] = ""
) -> Response:
    from console.people import sign_on

    stored = console.auth.sign_on_attempt(request)
    if not stored or not same(state, stored["state"]):
        return _page(request, console, "/", 401, "stale")
    attempt = sign_on.Attempt(**stored)
    if not code:
        return _page(request, console, attempt.back, 401, "refused", request.query_params.get("error", "")[:100])
    try:
        person, id_token = sign_on.finish(console.fleet.settings.oidc, attempt, code)
        token = console.auth.people.begin_session(person, id_token)
    except FleetError as error:
        return _refused(request, console, attempt.back, error)
    response = redirect(attempt.back)
    response.delete_cookie(SIGN_ON)
    console.auth.log_in(request, response, token)
    return response


@router.post("/logout", dependencies=[Depends(check_origin), Depends(check_csrf)])
def log_out(request: Request, console: ThisConsole) -> Response:
    response = redirect("/login")
    console.auth.log_out(request, response)
    return response


def _refused(request: Request, console: WebConsole, back: str, error: FleetError) -> Response:
    log.warning("sign_on_failed", cause=str(error))
    return _page(request, console, back, 503 if isinstance(error, UnavailableError) else 403, "refused", str(error))


def _page(
    request: Request, console: WebConsole, back: str, status: int = 200, problem: str = "", cause: str = ""
) -> Response:
    has_sign_on = bool(console.fleet.settings.oidc.issuer)
    return console.bare_page(request, "login", status, back=back, problem=problem, cause=cause, has_sign_on=has_sign_on)
