"""What the gateway says of a link, as a page. Each page is one file, so that no other path need be published."""

import base64
import hashlib
from functools import partial
from importlib.resources import files
from typing import Any

from markupsafe import Markup
from starlette.responses import HTMLResponse, Response

from console.templating import template_environment
from console.web.links.client import Trouble
from gateway.consent.views import MOST_REASON, LinkView
from shared.locales.consent import best_language, day_text, moment_text, say

TROUBLE_STATUSES: dict[Trouble, int] = {"unknown": 404, "down": 503, "unconfirmed": 503, "busy": 429, "unreadable": 400}
_STYLE, _SCRIPT = (
    files("console.web.links").joinpath("templates", name).read_text(encoding="utf-8")
    for name in ("page.css", "once.js")
)


def _source(inline: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"


HEADERS = {
    "Content-Security-Policy": f"default-src 'none'; style-src {_source(_STYLE)}; script-src {_source(_SCRIPT)};"
    " img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex, nofollow",
    "Kleefleet-Links": "1",  # By this, `doctor` knows that `console.url` leads here.
}
_templates = template_environment("console.web.links")
_templates.globals |= {"style": Markup(_STYLE), "script": Markup(_SCRIPT), "most_reason": MOST_REASON}


def link_page(view: LinkView, browser_languages: str, *, was_posted: bool) -> Response:
    language = best_language(view.language, browser_languages, view.desk_language)
    expires = moment_text(language, view.expires) if view.expires else ""
    page = partial(_page, language, case=view.case, view=view, expires=expires)
    if view.result:
        return page("secret" if view.result == "shown" else "decided", 200)
    if view.state == "open":
        return page(view.kind, 400 if was_posted else 200, lacks_decision=was_posted)
    state = "withdrawn" if view.state == "undeliverable" else view.state
    return page("notice", 410, notice=f"dead.{view.kind}.{state}", may_retry=False)


def trouble_page(trouble: Trouble, browser_languages: str, desk_language: str) -> Response:
    language, status = best_language(browser_languages, desk_language), TROUBLE_STATUSES[trouble]
    response = _page(language, "notice", status, case="", notice=f"trouble.{trouble}", may_retry=trouble != "unknown")
    if status in (429, 503):
        response.headers["Retry-After"] = "60"
    return response


def _page(language: str, name: str, status: int, **context: Any) -> Response:
    words = {"language": language, "say": partial(say, language), "day": partial(day_text, language)}
    html = _templates.get_template(f"{name}.html").render(**words, **context)
    return HTMLResponse(html, status, HEADERS | {"Content-Language": language})
