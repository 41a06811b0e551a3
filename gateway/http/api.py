"""What every route under `/api/v1` has in common: a token of the right role, and a small JSON body."""

import math
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

from pydantic import Field
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from gateway.errors import RequestRefusedError
from gateway.http import requests
from gateway.http.auth import Callers, unauthorised
from shared.frozen_model import FrozenModel

PREFIX = "/api/v1/"
MAX_BODY_BYTES = 65_536
FLEET, OPERATOR, EITHER = ("fleet",), ("operator",), ("fleet", "operator")


class ApiRoute(NamedTuple):
    method: str
    path: str
    roles: tuple[str, ...]
    handler: Callable[[Request, Any], Awaitable[Response]]
    """It is given the request and its parsed body."""


class AboutCase(FrozenModel):
    case: str = Field(min_length=1, max_length=100)


def fleet_time(request: Request) -> float | None:
    """What the fleet's clock reads, if the request says."""
    if not (header := request.headers.get("fleet-clock")):
        return None
    try:
        seconds = float(header)
    except ValueError:
        seconds = math.nan
    if not math.isfinite(seconds):
        raise RequestRefusedError(400, "invalid_request", "Fleet-Clock must be seconds since 1970")
    return seconds


def guarded_routes(callers: Callers, endpoints: Iterable[ApiRoute]) -> list[Route]:
    return [Route(PREFIX + each.path, partial(_guarded, callers, each), methods=[each.method]) for each in endpoints]


async def _guarded(callers: Callers, endpoint: ApiRoute, request: Request) -> Response:
    request.state.route = endpoint.path
    if not (caller := callers.bearer(request.headers)):
        raise unauthorised()
    request.state.caller = caller.name
    if caller.role not in endpoint.roles:
        raise RequestRefusedError(403, "forbidden", f"this needs the {' or the '.join(endpoint.roles)} token")
    raw = await requests.read_body(request, MAX_BODY_BYTES)
    return await endpoint.handler(request, requests.parse_json(raw) if raw else {})
