"""Passing a link on to the gateway, which alone knows what it means. No error here holds the link."""

from typing import Literal

import httpx
import structlog

from gateway.consent.views import LinkAnswer, LinkView
from shared import network

log = structlog.get_logger()

Trouble = Literal[
    "unknown",  # The gateway has no such link.
    "down",  # Nothing can have been decided.
    "unconfirmed",  # A POST may have reached the gateway, and its answer was lost.
    "busy",
    "unreadable",
]


class LinkTroubleError(Exception):
    def __init__(self, trouble: Trouble) -> None:
        super().__init__(trouble)
        self.trouble: Trouble = trouble


class LinkClient:
    def __init__(self, gateway_url: str) -> None:
        # Each request has a new connection, so that one to a gateway that has gone fails before anything is sent.
        self._http = httpx.AsyncClient(
            base_url=f"{gateway_url}/api/v1/links/",
            limits=httpx.Limits(max_keepalive_connections=0),
            timeout=httpx.Timeout(15, connect=5, pool=5),
            **network.direct_options(gateway_url),
        )

    async def open(self, token: str) -> LinkView:
        return await self._send(self._http.build_request("GET", token), if_lost="down")

    async def post(self, token: str, answer: LinkAnswer) -> LinkView:
        request = self._http.build_request("POST", token, json=answer.model_dump())
        return await self._send(request, if_lost="unconfirmed")

    async def _send(self, request: httpx.Request, *, if_lost: Trouble) -> LinkView:
        try:
            response = await self._http.send(request)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout) as error:
            raise _failure("down", type(error).__name__) from None
        except httpx.HTTPError as error:
            raise _failure(if_lost, type(error).__name__) from None
        if response.status_code == 404 and "Kleefleet-Gateway" in response.headers:
            raise LinkTroubleError("unknown")
        if response.status_code != 200:
            raise _failure(if_lost, f"HTTP {response.status_code}")
        try:
            return LinkView.model_validate_json(response.content)
        except ValueError:
            raise _failure(if_lost, "a garbled reply") from None


def _failure(trouble: Trouble, cause: str) -> LinkTroubleError:
    log.warning("link_gateway_failed", cause=cause)
    return LinkTroubleError(trouble)
