"""What every route shares: the fleet, the templates, and the way back after an action."""

import re
from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from console.operations import format, request_format
from console.operations.actions import Result
from console.operations.client import Fleet
from console.operations.waiting import FOR_PEOPLE
from console.web.auth import NOTICE, Authenticator

LOCAL_PATH = re.compile(r"/(?!/)[\w/.%?=&+~-]*", re.ASCII)
NOTICE_LINES, NOTICE_LENGTH = 6, 350


def _with_code(message: str) -> Markup:
    """Escape a message, and set what it has in backticks as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(message))))


templates = Environment(
    loader=PackageLoader("console.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.globals |= {"format": format, "request_format": request_format}
templates.filters |= {"span": format.span, "moment": format.moment, "count": "{:,}".format, "with_code": _with_code}


class WebConsole:
    def __init__(self, fleet: Fleet) -> None:
        self.fleet = fleet
        self.auth = Authenticator(fleet.settings)

    def page(self, request: Request, name: str, **context: Any) -> Response:
        store = self.fleet.store
        response = bare_page(
            name,
            csrf=self.auth.csrf(request),
            here=f"{request.url.path}?{request.url.query}".rstrip("?"),
            notice=self.auth.notice(request),
            now=store.clock(),
            waiting_count=sum(map(store.case_states.count, FOR_PEOPLE)),
            **context,
        )
        if NOTICE in request.cookies:
            response.delete_cookie(NOTICE)
        return response

    def back(self, request: Request, path: str, results: Sequence[Result]) -> Response:
        """Redirect to `path`, and show the results there. They travel in a cookie, which holds about 4 KB."""
        ordered = sorted(results, key=lambda result: result.status == "done")
        lines = list(dict.fromkeys(line for result in ordered for line in (result.message, *result.caveats)))
        more = [f"And {len(lines) - NOTICE_LINES} more."] if len(lines) > NOTICE_LINES else []
        notice = {
            "good": all(result.status == "done" for result in results),
            "lines": [line[:NOTICE_LENGTH] for line in lines[:NOTICE_LINES]] + more,
        }
        response = redirect(path)
        self.auth.leave_notice(request, response, notice)
        return response


def bare_page(name: str, status: int = 200, **context: Any) -> Response:
    return HTMLResponse(templates.get_template(f"{name}.html").render(page=name, **context), status)


def redirect(path: str) -> Response:
    return RedirectResponse(path if LOCAL_PATH.fullmatch(path) else "/", 303)


async def _console(request: Request) -> WebConsole:
    console: WebConsole = request.app.state.console
    return console


ThisConsole = Annotated[WebConsole, Depends(_console)]
