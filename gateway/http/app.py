"""The ASGI application: the routes, and what is done around every request."""

import time
from collections.abc import Awaitable, Callable
from functools import partial

import structlog
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route, Router, request_response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gateway import metrics
from gateway.errors import RequestRefusedError, StorageDownError
from gateway.http.api.links import loggable_path
from gateway.http.api.routes import PREFIX
from gateway.http.responses import internal_error, invocation_reply, json_reply
from gateway.http.webhooks.handler import Webhooks
from gateway.invocations.results import InvocationResult
from shared.errors import UnavailableError
from shared.settings.gateway import GatewaySettings

log = structlog.get_logger()

REQUEST_HEADERS = ["Authorization", "Content-Type", "Idempotency-Key", "Prefer"]
INVOCATION_HEADERS = ["Idempotency-Key", "Idempotency-Replayed"]
REFUSAL_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}


class App:
    def __init__(
        self, settings: GatewaySettings, api_routes: list[Route], webhooks: Webhooks, is_ready: Callable[[], bool]
    ) -> None:
        self._settings = settings
        live, ready = partial(_health, lambda: True), partial(_health, is_ready)
        api_router = _router([*api_routes, Route(f"{PREFIX}health", ready)], otherwise=_no_such_route)
        public_router = _router([Route("/livez", live), Route("/readyz", ready)], otherwise=webhooks.handle)
        # The fleet's client would read a configured 4xx as a refusal, and not try again.
        self._api: ASGIApp = partial(_with_error_replies, api_router, 500)
        self._public: ASGIApp = partial(_with_error_replies, public_router, settings.error_status)
        # Web pages may call agents, and never the fleet's or the operator's routes.
        if settings.cors_origins:
            routing_headers = [route.header for route in settings.routes if route.header]
            self._public = CORSMiddleware(
                self._public,
                allow_origins=settings.cors_origins,
                allow_methods=["POST"],
                allow_headers=[*REQUEST_HEADERS, *routing_headers, *settings.forward_headers],
                expose_headers=INVOCATION_HEADERS,
            )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began, status, facts = time.monotonic(), 0, scope.setdefault("state", {})

        async def watched(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        serve = self._api if scope["path"].startswith(PREFIX) else self._public
        with metrics.OPEN_REQUESTS.track_inprogress():
            await serve(scope, receive, watched)
        route, seconds = facts.pop("route", "other"), time.monotonic() - began
        metrics.REQUESTS.labels(route, status).inc()
        metrics.REQUEST_SECONDS.labels(route).observe(seconds)
        # The fleet's polls and the health probes would drown everything else.
        is_poll = scope["method"] == "GET" and status == 200
        if self._settings.audit_enabled and not is_poll:
            log.info(
                "request", path=loggable_path(scope["path"])[:200], status=status, ms=round(seconds * 1000, 1), **facts
            )


def _router(routes: list[Route], *, otherwise: Callable[[Request], Awaitable[Response]]) -> Router:
    # The last route takes every method, so that a wrong one is answered in JSON and not by Starlette's plain 405.
    anything = Route("/{path:path}", otherwise, methods=[])
    return Router([*routes, anything], redirect_slashes=False, default=request_response(otherwise))


async def _health(is_well: Callable[[], bool], request: Request) -> Response:
    request.state.route = "health"
    return json_reply({"status": "ok"}) if is_well() else json_reply({"status": "unavailable"}, 503)


async def _no_such_route(_request: Request) -> Response:
    raise RequestRefusedError(404, "not_found", "there is no such route")


async def _with_error_replies(router: Router, error_status: int, scope: Scope, receive: Receive, send: Send) -> None:
    try:
        await router(scope, receive, send)
    except RequestRefusedError as refusal:
        body = {"status": refusal.status, "error": str(refusal)}
        await json_reply(body, refusal.http, REFUSAL_HEADERS.get(refusal.http))(scope, receive, send)
    except UnavailableError as outage:
        await _outage_reply(outage, scope["state"].get("invocation"))(scope, receive, send)
    except Exception:
        log.exception("request_failed")
        await internal_error(error_status)(scope, receive, send)


def _outage_reply(outage: UnavailableError, key: str | None) -> Response:
    if isinstance(outage, StorageDownError):
        log.error("storage_down", error=str(outage))
    result: InvocationResult = {"status": "unavailable", "error": str(outage)}
    return invocation_reply(key, result) if key else json_reply(result, 503)
