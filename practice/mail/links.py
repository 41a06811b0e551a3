"""Following a mailed link as its reader would, in a browser with no script."""

from typing import Literal
from urllib.parse import urljoin

import httpx
from selectolax.lexbor import LexborHTMLParser


def look(link: str) -> Literal["approval", "secret", "spent", "unavailable"]:
    """What the link's page offers. Looking decides nothing."""
    try:
        answer = httpx.get(link, trust_env=False, follow_redirects=True, timeout=30)
    except httpx.TransportError:
        return "unavailable"
    if answer.is_server_error or answer.status_code == httpx.codes.TOO_MANY_REQUESTS:
        return "unavailable"
    page = LexborHTMLParser(answer.text)
    if page.css_first("[name=decision]"):
        return "approval"
    return "secret" if page.css_first("form[method=post]") else "spent"


def submit(link: str, **fields: str) -> LexborHTMLParser | None:
    """Open the page, post its form with these fields, and give the answer. None if the page has no form."""
    with httpx.Client(trust_env=False, follow_redirects=True, timeout=30) as browser:
        form = LexborHTMLParser(browser.get(link).text).css_first("form[method=post]")
        if form is None:
            return None
        hidden = {str(each.attributes["name"]): each.attributes.get("value") for each in form.css("input[type=hidden]")}
        answer = browser.post(urljoin(link, form.attributes.get("action")), data={**hidden, **fields})
    return LexborHTMLParser(answer.text) if answer.is_success else None


def decide(link: str, *, approve: bool, reason: str = "") -> bool:
    """Press the approver's button, and return whether the page took the decision."""
    return submit(link, decision="approve" if approve else "deny", reason=reason) is not None


def reveal(link: str) -> str | None:
    """Ask a secret's page for its password."""
    page = submit(link)
    shown = page.css_first("#secret") if page else None
    return shown.text(strip=True) if shown else None
