"""What every route under `/api/v1` has in common: a token of the right role, and a small JSON body."""

import math
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from pydantic import Field
from starlette.requests import Request
from starlette.responses import Response

from gateway.errors import RequestRefusedError
from gateway.storage.audit.log import AuditLog
from shared.frozen_model import FrozenModel
from shared.gateway.audit import AuditEntry
from shared.gateway.people import FLEET_NAME, Act, Person, unlisted_act

PREFIX = "/api/v1/"
MAX_BODY_BYTES = 65_536
FLEET, OPERATOR, EITHER = ("fleet",), ("operator",), ("fleet", "operator")
FLEET_ITSELF = {"person": FLEET_NAME, "via": "fleet"}


class ApiRoute(NamedTuple):
    method: str
    path: str
    roles: tuple[str, ...]
    handler: Callable[[Request, Any], Awaitable[Response]]
    """It is given the request and its parsed body."""
    act: Act | None = None
    """What a person's role must allow. With none, any role may read, and only an admin may post."""

    @property
    def needs(self) -> Act:
        return self.act or unlisted_act(self.method)


class Signer(NamedTuple):
    """Who made a request, as the gateway found from their token, and the log for what they decide."""

    log: AuditLog
    person: Person | None
    """None is the fleet."""
    act: Act


def presented_token(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def acting_person(request: Request) -> Person:
    """Who calls a route that is only for operators."""
    signer: Signer = request.scope["signer"]
    assert signer.person
    return signer.person


def sign_decision(
    request: Request,
    action: str = "",
    *,
    case: str | None = None,
    runbook: str = "",
    accounts: tuple[str, ...] = (),
    detail: str = "",
    once: str | None = None,
) -> None:
    """Record what the caller has decided, which by default is the route's act. Call it in the change's transaction."""
    signer: Signer = request.scope["signer"]
    person = signer.person
    who = {"person": person.name, "via": person.proof, "role": person.role} if person else FLEET_ITSELF
    what = {"action": action or signer.act, "case": case, "runbook": runbook, "accounts": accounts, "detail": detail}
    signer.log.add(AuditEntry.model_validate(who | what), once=once)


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
