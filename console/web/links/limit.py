"""A limit on each client's requests. A link cannot be guessed, so this only keeps one from crowding out others."""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from ipaddress import ip_address

from starlette.requests import Request

REQUESTS_A_MINUTE = 240
MOST_CLIENTS = 10_000


def client_of(request: Request) -> str:
    """The peer's address. Behind a proxy on a private network, where all share one, the address that it added."""
    peer = request.client.host if request.client else ""
    forwarded = ",".join(request.headers.getlist("x-forwarded-for")).rpartition(",")[2].strip()
    with suppress(ValueError):
        if forwarded and ip_address(peer).is_private:
            return forwarded[:64]
    return peer


class RateLimit:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._counts: Counter[str] = Counter()
        self._since = clock()

    def admits(self, client: str) -> bool:
        if self._clock() - self._since >= 60 or len(self._counts) > MOST_CLIENTS:
            self._counts, self._since = Counter(), self._clock()
        self._counts[client] += 1
        return self._counts[client] <= REQUESTS_A_MINUTE
