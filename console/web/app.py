"""The console as an ASGI application: its routes, its limits, and how each error is told."""

from collections.abc import Awaitable, Callable, Mapping
from http import HTTPStatus
from urllib.parse import urlencode

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from kombu.exceptions import OperationalError
from prometheus_client import Counter
from starlette.exceptions import HTTPException

from console.operations.client import Fleet, UnknownCaseError, redis_trouble
from console.web import api, forms, pages
from console.web.auth import NotLoggedInError
from console.web.rendering import WebConsole, bare_page, redirect
from shared.errors import FleetError, SetupError, UnavailableError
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
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.console = WebConsole(fleet)
    for router in (pages.router, forms.login, forms.router, api.router):
        app.include_router(router)
    app.mount("/static", StaticFiles(packages=[("console.web", "static")]))
    app.middleware("http")(_guard)
    for kind in (NotLoggedInError, HTTPException, RequestValidationError, FleetError, StoreError, OperationalError):
        app.add_exception_handler(kind, _explain)
    return app


async def _guard(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
    if "transfer-encoding" in request.headers and not _is_api(request):  # The API reads no body.
        response = _problem(request, 411, "A form must state its length.")
    elif int(request.headers.get("content-length", 0)) > BODY_LIMIT and not _is_api(request):
        response = _problem(request, 413, f"A form may hold {BODY_LIMIT:,} bytes.")
    else:
        response = await proceed(request)
    response.headers.update(HEADERS)
    response.headers["Cache-Control"] = "no-cache" if request.url.path.startswith("/static/") else "no-store"
    REQUESTS.labels(str(response.status_code)).inc()
    return response


async def _explain(request: Request, error: Exception) -> Response:
    match error:
        case NotLoggedInError():
            here = f"{request.url.path}?{request.url.query}".rstrip("?") if request.method == "GET" else "/"
            return redirect("/login" if here == "/" else f"/login?{urlencode({'back': here})}")
        case HTTPException():
            return _problem(request, error.status_code, error.detail, error.headers)
        case RequestValidationError():
            return _problem(request, 400, "; ".join(f"{each['loc'][-1]}: {each['msg']}" for each in error.errors()))
        case UnknownCaseError():
            return _problem(request, 404, str(error))
        case UnavailableError():
            return _problem(request, 503, str(error), {"Retry-After": f"{max(error.wait, 1):.0f}"})
        case FleetError():
            return _problem(request, 500 if isinstance(error, SetupError) else 409, str(error))
    return _problem(request, 503, redis_trouble(request.app.state.console.fleet.settings, error), {"Retry-After": "5"})


def _is_api(request: Request) -> bool:
    return request.url.path.startswith("/api/")


def _problem(request: Request, status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    if _is_api(request):
        return JSONResponse({"status": "error", "message": message}, status, headers)
    passing = status == 503 and request.method == "GET"
    response = bare_page("problem", status, title=HTTPStatus(status).phrase, message=message, passing=passing)
    response.headers.update(headers or {})
    return response
