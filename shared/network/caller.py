"""Calls to one server. Of all that httpx's Client does around a request, at half its cost, they need only cookies."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx


class Caller:
    """Thread-safe. It follows no redirect."""

    def __init__(self, transport: httpx.BaseTransport) -> None:
        self._transport = transport
        self._cookies = httpx.Cookies()  # A load balancer may keep a client with one server by them.

    @contextmanager
    def stream(self, method: str, url: str, timeout: httpx.Timeout, **parts: Any) -> Iterator[httpx.Response]:
        """The response, with its body still to be read. `parts` are the keywords of `httpx.Request`."""
        request = httpx.Request(method, url, cookies=self._cookies, extensions={"timeout": timeout.as_dict()}, **parts)
        request.headers["User-Agent"] = "kleefleet"  # A web firewall may refuse a request with none.
        response = self._transport.handle_request(request)
        try:
            response.request = request
            if "set-cookie" in response.headers:
                self._cookies.extract_cookies(response)
            yield response
        finally:
            response.close()
