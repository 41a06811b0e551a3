"""The check before every route under `/api/v1`: whose token it is, and whether their role allows the route."""

from collections.abc import Iterable
from functools import partial

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from gateway.errors import RequestRefusedError
from gateway.http import requests
from gateway.http.api.routes import MAX_BODY_BYTES, PREFIX, ApiRoute, Signer, presented_token
from gateway.http.auth import Callers, unauthorised
from gateway.people.operators import Operators
from gateway.storage.journal import JournalFolder
from shared.gateway.people import FIRST_ADMIN, NotAllowedError, Person


class Guard:
    def __init__(self, callers: Callers, journals: JournalFolder) -> None:
        self._callers, self._operators, self._audit_log = callers, Operators(journals.db), journals.log

    def routes(self, endpoints: Iterable[ApiRoute]) -> list[Route]:
        return [Route(PREFIX + each.path, partial(self._serve, each), methods=[each.method]) for each in endpoints]

    async def _serve(self, endpoint: ApiRoute, request: Request) -> Response:
        request.state.route = endpoint.path
        self._admit(endpoint, request)
        raw = await requests.read_body(request, MAX_BODY_BYTES)
        # Again, since an operator may have been removed while a slow body arrived.
        request.scope["signer"] = Signer(self._audit_log, self._admit(endpoint, request), endpoint.needs)
        try:
            return await endpoint.handler(request, requests.parse_json(raw) if raw else {})
        except NotAllowedError as refusal:
            raise _not_allowed(refusal) from None

    def _admit(self, endpoint: ApiRoute, request: Request) -> Person | None:
        """The person who calls, or None for the fleet. Raises unless they may."""
        person: Person | None
        if caller := self._callers.bearer(request.headers):
            kind, person = caller.role, FIRST_ADMIN if caller.role == "operator" else None
            request.state.caller = caller.name
        elif person := self._operators.holder_of(presented_token(request)):
            kind, request.state.caller = "operator", person.name
        else:
            raise unauthorised()
        if kind not in endpoint.roles:
            raise RequestRefusedError(403, "forbidden", f"this needs the {' or the '.join(endpoint.roles)} token")
        try:
            if person:
                person.require(endpoint.needs)
        except NotAllowedError as refusal:
            raise _not_allowed(refusal) from None
        return person


def _not_allowed(refusal: NotAllowedError) -> RequestRefusedError:
    return RequestRefusedError(403, "not_allowed", str(refusal))
