"""The ASGI application: the routes, and what is done around every request."""

import time
from typing import Any

import structlog
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Match, Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gateway import metrics
from gateway.errors import RequestRefusedError, StorageDownError
from gateway.http.api import Api
from gateway.http.auth import Callers
from gateway.http.responses import internal_error, invocation_reply, json_reply
from gateway.http.webhooks import Webhooks
from gateway.invocations import Invocations
from gateway.services import Services
from shared.errors import UnavailableError

log = structlog.get_logger()

HEALTH_PATHS = ("/api/v1/health", "/livez", "/readyz")
INVOCATION_HEADERS = ["Idempotency-Key", "Idempotency-Replayed"]
REFUSAL_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}


def _is_api(scope: Scope) -> bool:
    return str(scope["path"]).startswith("/api/v1/")


class App:
    def __init__(self, services: Services, callers: Callers) -> None:
        self._services, self._settings = services, services.settings
        self.invocations = Invocations(services)
        self.webhooks = Webhooks(services, callers, self.invocations)
        self._routes: list[Route] = Api(services, callers, self.invocations).routes()
        self._with_cors: ASGIApp = self._serve
        if self._settings.cors_origins:
            self._with_cors = CORSMiddleware(
                self._serve,
                allow_origins=self._settings.cors_origins,
                allow_methods=["POST"],
                allow_headers=["Authorization", "Content-Type", "Idempotency-Key", "Prefer"],
                expose_headers=INVOCATION_HEADERS,
            )

    @property
    def ready(self) -> bool:
        return self._services.ready and self.invocations.storage.is_up

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began, status, facts = time.monotonic(), 0, scope.setdefault("state", {})

        async def watched(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        # Web pages may call agents, and never the fleet's or the operator's routes.
        serve = self._serve if _is_api(scope) else self._with_cors
        with metrics.OPEN_REQUESTS.track_inprogress():
            await serve(scope, receive, watched)
        route, seconds = facts.pop("route", "other"), time.monotonic() - began
        metrics.REQUESTS.labels(route, status).inc()
        metrics.REQUEST_SECONDS.labels(route).observe(seconds)
        # The fleet's polls and the health probes would drown everything else.
        is_poll = scope["method"] == "GET" and status == 200
        if self._settings.audit_enabled and not is_poll:
            log.info("request", path=scope["path"][:200], status=status, ms=round(seconds * 1000, 1), **facts)

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            response = await self._answer(request)
        except RequestRefusedError as refusal:
            body: dict[str, Any] = {"status": refusal.status, "error": str(refusal)}
            response = json_reply(body, refusal.http, REFUSAL_HEADERS.get(refusal.http))
        except UnavailableError as outage:
            if isinstance(outage, StorageDownError):
                log.error("storage_down", error=str(outage))
            body, key = {"status": "unavailable", "error": str(outage)}, scope["state"].get("invocation")
            response = invocation_reply(key, body) if key else json_reply(body, 503)
        except Exception:
            log.exception("request_failed")
            # The fleet's client would read a configured 4xx as a refusal, and not try again.
            response = internal_error(500 if _is_api(scope) else self._settings.error_status)
        await response(scope, receive, send)

    async def _answer(self, request: Request) -> Response:
        path = request.scope["path"]
        if path in HEALTH_PATHS and request.method in ("GET", "HEAD"):
            request.state.route = "health"
            ready = path == "/livez" or self.ready
            return json_reply({"status": "ok" if ready else "unavailable"}, 200 if ready else 503)
        if not _is_api(request.scope):
            request.state.route = "webhook"
            return await self.webhooks.handle(request)
        for route in self._routes:
            match, found = route.matches(request.scope)
            if match == Match.FULL:
                request.scope["path_params"] = found["path_params"]
                response: Response = await route.endpoint(request)
                return response
        raise RequestRefusedError(404, "not_found", "there is no such route")
