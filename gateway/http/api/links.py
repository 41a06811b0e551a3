"""The routes behind a mailed link. They take no bearer token, because the link itself is the credential."""

import re
from functools import partial

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from gateway.consent.links import Links
from gateway.consent.views import LinkAnswer
from gateway.http import requests
from gateway.http.api.routes import MAX_BODY_BYTES, PREFIX
from gateway.http.responses import json_reply

_LIKE_A_TOKEN = re.compile(r"(?<=/link/).+|(?<=/links/).+|[0-9a-f]{40,}", re.IGNORECASE | re.DOTALL)


def link_routes(links: Links) -> list[Route]:
    return [Route(PREFIX + "links/{token}", partial(_serve, links), methods=["GET", "POST"])]


def loggable_path(path: str) -> str:
    """The path without a link's token, even if it was sent to a wrong route."""
    return _LIKE_A_TOKEN.sub("…", path)


async def _serve(links: Links, request: Request) -> Response:
    request.state.route = "links/{token}"
    token = request.path_params["token"]
    if request.method != "POST":
        return json_reply(links.open(token).model_dump())
    raw = await requests.read_body(request, MAX_BODY_BYTES)
    answer = requests.parse_as(LinkAnswer, requests.parse_json(raw) if raw else {})
    return json_reply((await links.post(token, answer)).model_dump())
