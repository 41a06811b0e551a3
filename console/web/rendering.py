"""What every route shares: the fleet, the templates, and the way back after an action."""

import re
import time
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, NamedTuple

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from markupsafe import Markup, escape

from console.operations import format, request_format
from console.operations.actions import Result
from console.operations.client import Fleet, redis_trouble
from console.operations.health import Health, Trouble, read_health
from console.templating import template_environment
from console.views.case_index import CaseIndex
from console.views.catalogue import ProjectFiles
from console.views.inbox import Inbox, read_inbox
from console.web.auth import NOTICE, Authenticator
from console.words import LANGUAGES, Words
from shared.gateway.people import LEAST_ROLE
from shared.locales.consent import best_language
from shared.store.connection import StoreError

LOCAL_PATH = re.compile(r"/(?!/)[\w/.%?=&+~-]*", re.ASCII)
LANGUAGE_COOKIE = "kleefleet_language"
INBOX_ITEMS = 25
NOTICE_LINES, NOTICE_LENGTH = 6, 350


def _with_code(message: str) -> Markup:
    """Escape a message, and set what it has in backticks as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(message))))


templates = template_environment("console.web")
templates.globals |= {
    "format": format,
    "request_format": request_format,
    "languages": LANGUAGES,
    "least_role": LEAST_ROLE,
}
templates.filters |= {"with_code": _with_code}


class Tab(NamedTuple):
    """A page's place in the navigation."""

    order: int
    path: str
    label: str
    """The key of its name in the locale files."""


class WebConsole:
    def __init__(self, fleet: Fleet, tabs: Iterable[Tab] = ()) -> None:
        self.fleet = fleet
        self.auth = Authenticator(fleet.settings)
        self.cases = CaseIndex(fleet)
        self.files = ProjectFiles(fleet.gateway)
        self._tabs = sorted(tabs)

    def words(self, request: Request) -> Words:
        """In the language that the reader chose, else their browser's, else the desk's."""
        settings = self.fleet.settings
        wishes = (request.cookies.get(LANGUAGE_COOKIE), request.headers.get("accept-language"), settings.language)
        return Words(best_language(*wishes, among=LANGUAGES), settings.timezone)

    def page(self, request: Request, name: str, status: int = 200, /, **context: Any) -> Response:
        """A template in the frame: the navigation, the banner and the result of the last action."""
        csrf, say = self.auth.csrf(request), self.words(request)
        frame = self._frame(request, say)
        notice = None if is_refresh(request) else self.auth.notice(request)
        response = self.bare_page(
            request,
            name,
            status,
            csrf=csrf,
            actor=self.auth.actor(request),
            notice=notice,
            tabs=self._tabs,
            **frame | context,
        )
        if notice:
            response.delete_cookie(NOTICE)
        return response

    def banner(self, request: Request) -> Response:
        """An answer to a refresh that renews the banner and the navigation, and leaves the rest as it is."""
        return self.page(request, "base", is_kept=True)

    def bare_page(self, request: Request, name: str, status: int = 200, **context: Any) -> Response:
        """A template for somebody who may have no login, so with nothing of the fleet."""
        shared = {"page": name, "t": self.words(request), "here": here(request), "path": request.url.path}
        return HTMLResponse(templates.get_template(f"{name}.html").render(shared | context), status)

    def health(self, request: Request) -> Health:
        """Read once for each request, so that the page and its banner agree."""
        if not hasattr(request.state, "health"):
            request.state.health = read_health(self.fleet)
        health: Health = request.state.health
        return health

    def inbox(self, request: Request) -> Inbox:
        """Read once for each request, so that the page and its badge agree."""
        if not hasattr(request.state, "inbox"):
            is_down = self.health(request).gateway.health == "down"
            request.state.inbox = read_inbox(self.fleet, INBOX_ITEMS, is_gateway_down=is_down)
        inbox: Inbox = request.state.inbox
        return inbox

    def _frame(self, request: Request, say: Words) -> dict[str, Any]:
        fleet = self.fleet
        try:
            health, waiting_count, now = self.health(request), self.inbox(request).total, fleet.store.clock()
        except StoreError as error:
            down = Trouble("redis", say("trouble.redis"), redis_trouble(fleet.settings, error), stops=True)
            return {"health": None, "troubles": [down], "waiting_count": 0, "now": time.time()}
        return {"health": health, "troubles": health.troubles(say), "waiting_count": waiting_count, "now": now}

    def back(self, request: Request, path: str, results: Sequence[Result]) -> Response:
        """Redirect to `path`, and show the results there. They travel in a cookie, which holds about 4 KB."""
        ordered = sorted(results, key=lambda result: result.status == "done")
        lines = list(dict.fromkeys(line for result in ordered for line in (result.message, *result.caveats)))
        unshown = len(lines) - NOTICE_LINES
        more = [self.words(request)("frame.more", count=unshown)] if unshown > 0 else []
        notice = {
            "good": all(result.status == "done" for result in results),
            "lines": [line[:NOTICE_LENGTH] for line in lines[:NOTICE_LINES]] + more,
        }
        response = redirect(path)
        self.auth.leave_notice(request, response, notice)
        return response


def here(request: Request) -> str:
    """The page to come back to. A form's own address cannot be opened."""
    return f"{request.url.path}?{request.url.query}".rstrip("?") if request.method == "GET" else "/"


def is_refresh(request: Request) -> bool:
    """Whether an open page asks, and not its reader. It must not use up a notice that is meant for another tab."""
    return "kleefleet-refresh" in request.headers


def redirect(path: str) -> Response:
    return RedirectResponse(path if LOCAL_PATH.fullmatch(path) else "/", 303)


async def _console(request: Request) -> WebConsole:
    console: WebConsole = request.app.state.console
    return console


ThisConsole = Annotated[WebConsole, Depends(_console)]


def _logged_in(request: Request, console: ThisConsole) -> None:
    console.auth.actor(request)


def page_router() -> APIRouter:
    """A router whose pages need a login."""
    return APIRouter(dependencies=[Depends(_logged_in)])
