"""The console as an ASGI application: its routes, its limits, and how each error is told."""

from collections.abc import Awaitable, Callable, Mapping
from http import HTTPStatus
from urllib.parse import urlencode

from fastapi import Depends, FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from kombu.exceptions import OperationalError
from prometheus_client import Counter
from starlette.exceptions import HTTPException

from console.operations.client import Fleet, UnknownCaseError, redis_trouble
from console.web import api, forms
from console.web.access import admit, is_api
from console.web.auth import NotLoggedInError
from console.web.forms import EarlierLoginError
from console.web.pages import page_modules
from console.web.rendering import WebConsole, here, redirect
from shared.errors import FleetError, SetupError, UnavailableError
from shared.gateway.people import NotAllowedError
from shared.store.connection import StoreError

BODY_LIMIT = 16 * 1024
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self';"
    " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}
REQUESTS = Counter("kleefleet_console_requests", "Requests that the web console answered.", ["code"])


def make_app(fleet: Fleet) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False, dependencies=[Depends(admit)])
    pages = page_modules()
    app.state.console = WebConsole(fleet, (page.TAB for page in pages if hasattr(page, "TAB")))
    for router in (*(page.router for page in pages), forms.router, api.router):
        app.include_router(router)
    app.mount("/static", StaticFiles(packages=[("console.web", "static")]))
    app.middleware("http")(_guard)
    for refusal in (NotLoggedInError, EarlierLoginError):
        app.add_exception_handler(refusal, _ask_to_log_in)
    for kind in (HTTPException, RequestValidationError, FleetError, StoreError, OperationalError):
        app.add_exception_handler(kind, _explain)
    return app


async def _guard(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
    if "transfer-encoding" in request.headers and not is_api(request):  # The API reads no body.
        response = await run_in_threadpool(_problem, request, 411, "A form must state its length.")
    elif int(request.headers.get("content-length", 0)) > BODY_LIMIT and not is_api(request):
        response = await run_in_threadpool(_problem, request, 413, f"A form may hold {BODY_LIMIT:,} bytes.")
    else:
        response = await proceed(request)
    response.headers.update(HEADERS)
    response.headers["Cache-Control"] = "no-cache" if request.url.path.startswith("/static/") else "no-store"
    REQUESTS.labels(str(response.status_code)).inc()
    return response


async def _ask_to_log_in(request: Request, error: Exception) -> Response:
    """Lead a reader to the login. Tell somebody who pressed a button that it did nothing."""
    if request.method == "GET" or request.url.path == "/logout":
        return redirect(_login_path(here(request)))
    form = await request.form()
    back, verb = str(form.get("back", "/")), form.get("verb")
    console: WebConsole = request.app.state.console
    title = f"expired.{verb if verb in ('approve', 'deny') else 'other'}"
    return console.bare_page(request, "expired", 403, title=title, login=_login_path(back))


def _login_path(back: str) -> str:
    return "/login" if back == "/" else f"/login?{urlencode({'back': back})}"


def _explain(request: Request, error: Exception) -> Response:
    match error:
        case HTTPException():
            return _problem(request, error.status_code, error.detail, error.headers)
        case RequestValidationError():
            return _problem(request, 400, _wrong_fields(error))
        case NotAllowedError():
            return _problem(request, 403, str(error))
        case UnknownCaseError():
            return _problem(request, 404, str(error))
        case UnavailableError():
            return _problem(request, 503, str(error), {"Retry-After": f"{max(error.wait, 1):.0f}"})
        case FleetError():
            return _problem(request, 500 if isinstance(error, SetupError) else 409, str(error))
    return _problem(request, 503, redis_trouble(request.app.state.console.fleet.settings, error), {"Retry-After": "5"})


def _wrong_fields(error: RequestValidationError) -> str:
    return "; ".join(f"`{each['loc'][-1]}`: {each['msg']}" for each in error.errors())


def _problem(request: Request, status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    if is_api(request):
        return JSONResponse({"status": "error", "message": message}, status, headers)
    console: WebConsole = request.app.state.console
    say, title = console.words(request), f"problem.title.{status}"
    facts = {
        "title": say(title if say.has(title) else "problem.title.other"),
        "message": "" if message == HTTPStatus(status).phrase else say.reason(message),
        "passing": status == 503 and request.method == "GET",
    }
    try:
        response = console.page(request, "problem", status, framed=True, **facts)
    except NotLoggedInError:
        response = console.bare_page(request, "problem", status, framed=False, **facts)
    response.headers.update(headers or {})
    return response
