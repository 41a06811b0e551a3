"""Everybody's practice mail as web pages, with no login."""

import time
from typing import Any, Self

from jinja2 import Environment, PackageLoader, StrictUndefined

from practice.api.faults import RawResponse
from practice.mail.server import PracticeMailServer
from practice.server import PracticeServer

HEADERS = {
    "Content-Type": "text/html; charset=utf-8",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
}
TEMPLATES = Environment(loader=PackageLoader("practice.mail"), autoescape=True, undefined=StrictUndefined)
TEMPLATES.filters["clock"] = lambda at: time.strftime("%H:%M:%S", time.localtime(at))


class WebInbox:
    def __init__(self, mail: PracticeMailServer, console_url: str, listen: str = "127.0.0.1:0") -> None:
        """Only a link to `console_url` can be clicked. All else in a letter is shown as text."""
        self._mail, self._links_start = mail, console_url.rstrip("/") + "/link/"
        self._opened: set[int] = set()
        self._server = PracticeServer(self._respond, listen)
        self.url = self._server.url

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._server.stop()

    def _respond(self, method: str, target: str, authorization: str | None, body: bytes) -> RawResponse:
        letters = dict(enumerate(self._mail.letters, 1))
        if target == "/":
            return _page("inbox.html", letters=letters, opened=self._opened)
        number = {f"/mail/{number}": number for number in letters}.get(target)
        if number is None:
            return RawResponse(404, b"There is no such mail.", {"Content-Type": "text/plain"})
        self._opened.add(number)
        letter = letters[number]
        link = letter.link if letter.link and letter.link.startswith(self._links_start) else None
        before, _, after = letter.text.partition(link) if link else (letter.text, "", "")
        return _page("letter.html", letter=letter, before=before, link=link, after=after)


def _page(template: str, **values: Any) -> RawResponse:
    return RawResponse(200, TEMPLATES.get_template(template).render(values).encode(), dict(HEADERS))
