"""The approvers' pages as an ASGI application. It has no cookie and no session: the link is the whole credential."""

import re
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import parse_qs

import structlog
from prometheus_client import Counter
from starlette.background import BackgroundTask
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from console.operations.client import Fleet
from console.web.links.client import LinkClient, LinkTroubleError
from console.web.links.limit import RateLimit, client_of
from console.web.links.pages import link_page, trouble_page
from gateway.consent.views import LINK_PATH, TOKEN, LinkAnswer
from shared.settings import Settings

log = structlog.get_logger()

BODY_LIMIT = 16 * 1024
REQUESTS = Counter("kleefleet_console_link_requests", "Requests for approvers' pages that were answered.", ["code"])


class LinkPages:
    def __init__(self, settings: Settings, wake: Callable[[str], None], others: ASGIApp | None = None) -> None:
        """`wake` is given the number of a case that has its last decision. `others` serves all other paths."""
        self._gateway, self._language = LinkClient(settings.gateway.url), settings.language
        self._wake, self._others, self._limit = wake, others, RateLimit()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_link = scope["type"] == "http" and scope["path"].startswith(LINK_PATH)
        if self._others and not is_link:
            await self._others(scope, receive, send)
            return
        request = Request(scope, receive)
        languages = request.headers.get("accept-language", "")
        try:
            response = await self._answer(request, languages)
        except LinkTroubleError as error:
            response = trouble_page(error.trouble, languages, self._language)
        REQUESTS.labels(str(response.status_code)).inc()
        await response(scope, receive, send)

    async def _answer(self, request: Request, languages: str) -> Response:
        if not self._limit.admits(client_of(request)):
            raise LinkTroubleError("busy")
        if not (link := re.fullmatch(f"{LINK_PATH}({TOKEN})", request.scope["path"])):
            raise LinkTroubleError("unknown")
        if request.method != "POST":
            return link_page(await self._gateway.open(link[1]), languages, was_posted=False)
        view = await self._gateway.post(link[1], await _posted(request))
        response = link_page(view, languages, was_posted=True)
        if view.is_final:
            # After the answer, so that the approver never waits for Redis.
            response.background = BackgroundTask(self._wake, view.case)
        return response


def wake_case(fleet: Fleet, case: str) -> None:
    """Has the case read now. If that fails, the scheduler's check of decided approvals finds it a little later."""
    try:
        if row := fleet.known(case):
            fleet.store.backlog.wake(row)
    except Exception as error:
        log.warning("wake_failed", case=case, error=type(error).__name__)


async def _posted(request: Request) -> LinkAnswer:
    body = b""
    with suppress(ClientDisconnect, ValueError):
        async for chunk in request.stream():
            body += chunk
            if len(body) > BODY_LIMIT:
                raise LinkTroubleError("unreadable")
        fields = parse_qs(body.decode(errors="replace"))
        if all(len(values) == 1 for values in fields.values()):
            return LinkAnswer.model_validate({name: values[0] for name, values in fields.items()})
    raise LinkTroubleError("unreadable")
