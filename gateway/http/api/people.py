"""The routes about people: who a caller is, operators, sign-on, and the audit log."""

import asyncio
import time
from datetime import UTC, datetime
from typing import Any

from pydantic import Field
from starlette.requests import Request
from starlette.responses import Response

from gateway.canonical import digest
from gateway.errors import RequestRefusedError
from gateway.http import requests
from gateway.http.api.routes import EITHER, OPERATOR, ApiRoute, acting_person, presented_token, sign_decision
from gateway.http.responses import json_reply
from gateway.people.operators import Operators
from gateway.storage.audit.search import search
from gateway.storage.journal import JournalFolder
from shared.errors import SetupError, UnavailableError
from shared.frozen_model import FrozenModel
from shared.gateway.audit import AuditEntry, AuditQuery
from shared.gateway.people import Act, Decided, NewOperator, Person, Reported
from shared.settings import Settings, variable

DONE_ELSEWHERE: tuple[Act, ...] = (
    *("accept", "decline", "mark_sent", "dismiss", "clear_traits"),
    *("requeue", "pause", "resume"),  # These also take effect in Redis, even while the gateway is down.
)
"""Any other act is signed by the route that does it, and nobody's word for it is taken."""
FRESH_SIGN_ON_SECONDS = 600


class AboutOperator(FrozenModel):
    name: str = Field(max_length=300)


class SignOn(FrozenModel):
    id_token: str


class PeopleApi:
    def __init__(self, settings: Settings, journals: JournalFolder) -> None:
        self._settings, self._db, self._log = settings, journals.db, journals.log
        self._operators = Operators(journals.db)

    def endpoints(self) -> list[ApiRoute]:
        return [
            ApiRoute("GET", "me", OPERATOR, self._me),
            ApiRoute("GET", "audit", OPERATOR, self._audit),
            ApiRoute("GET", "operators", OPERATOR, self._list, "operators"),
            ApiRoute("POST", "operators", OPERATOR, self._add, "operators"),
            ApiRoute("POST", "operators/remove", OPERATOR, self._remove, "operators"),
            ApiRoute("POST", "operators/confirm", OPERATOR, self._confirm, "operators"),
            ApiRoute("POST", "sessions", OPERATOR, self._sign_on, "operators"),
            ApiRoute("POST", "sessions/end", OPERATOR, self._sign_off, "view"),
            ApiRoute("POST", "decisions", OPERATOR, self._decided, "view"),  # The body says which act it needs.
            ApiRoute("POST", "decisions/reported", EITHER, self._reported),
        ]

    async def _me(self, request: Request, _body: Any) -> Response:
        return json_reply(acting_person(request).model_dump())

    async def _audit(self, request: Request, _body: Any) -> Response:
        query = requests.parse_as(AuditQuery, dict(request.query_params))
        return json_reply([each.model_dump() for each in search(self._db, query)])

    async def _list(self, _request: Request, _body: Any) -> Response:
        return json_reply([each.model_dump() for each in self._operators.credentials()])

    async def _add(self, request: Request, body: Any) -> Response:
        operator = requests.parse_as(NewOperator, body)
        with self._db.transaction():
            token = self._operators.add(operator, acting_person(request))
            _sign_change(request, "add_operator", operator)
        return await self._saved(token=token)

    async def _remove(self, request: Request, body: Any) -> Response:
        with self._db.transaction():
            _sign_change(
                request, "remove_operator", self._operators.remove(requests.parse_as(AboutOperator, body).name)
            )
        return await self._saved()

    async def _confirm(self, request: Request, body: Any) -> Response:
        with self._db.transaction():
            if confirmed := self._operators.confirm(requests.parse_as(AboutOperator, body).name):
                _sign_change(request, "confirm_operator", confirmed)
        return await self._saved()

    async def _sign_on(self, _request: Request, body: Any) -> Response:
        person, claims = await asyncio.to_thread(self._named_by, requests.parse_as(SignOn, body).id_token)
        once = digest(["sign_on", claims])
        if time.time() - claims["iat"] > FRESH_SIGN_ON_SECONDS or self._log.has(once):
            raise RequestRefusedError(409, "refused", "the provider's token is old, or was used before; sign on again")
        with self._db.transaction():
            token = self._operators.begin_session(person, self._settings.console.session_hours * 3600)
            detail = f"subject {claims['sub']} of {claims['iss']}"
            entry = AuditEntry(action="sign_on", person=person.name, via="sign_on", role=person.role, detail=detail)
            self._log.add(entry, once=once)
        return await self._saved(token=token)

    def _named_by(self, id_token: str) -> tuple[Person, dict[str, Any]]:
        from shared.gateway import id_tokens  # Only sign-on needs its libraries.

        oidc = self._settings.oidc
        if not oidc.issuer:
            raise RequestRefusedError(409, "refused", f"the gateway has no {variable('oidc.issuer')}")
        try:
            claims = id_tokens.verified_claims(oidc, id_tokens.discover(oidc), id_token)
            return id_tokens.person_of(oidc, claims), claims
        except (id_tokens.SignOnRefusedError, SetupError, UnavailableError) as error:
            raise RequestRefusedError(409, "refused", f"at the gateway, {error}") from None

    async def _sign_off(self, request: Request, _body: Any) -> Response:
        if acting_person(request).proof == "sign_on":
            self._operators.end_session(presented_token(request))
        return await self._saved()

    async def _decided(self, request: Request, body: Any) -> Response:
        decision = requests.parse_as(Decided, body)
        acting_person(request).require(decision.act)
        sign_decision(request, decision.act, case=decision.case, detail=decision.detail, once=_key_of(decision))
        return await self._saved()

    async def _reported(self, _request: Request, body: Any) -> Response:
        told = requests.parse_as(Reported, body)
        when = f"said to be made at {datetime.fromtimestamp(told.at, UTC):%Y-%m-%d %H:%M:%S} UTC" if told.at else ""
        detail = "; ".join(filter(None, (told.detail, when)))
        entry = AuditEntry(action=told.act, person=told.said_to_be, via=told.source, case=told.case, detail=detail)
        self._log.add(entry, once=_key_of(told))
        return await self._saved()

    async def _saved(self, **reply: str) -> Response:
        await self._db.sync()
        return json_reply(reply)


def _key_of(decision: Decided) -> str:
    if decision.act not in DONE_ELSEWHERE:
        raise RequestRefusedError(400, "invalid_request", f"`{decision.act}` is signed by the route that does it")
    return digest(["decision", decision.act, decision.case, decision.key])


def _sign_change(request: Request, action: str, operator: Person | NewOperator) -> None:
    sign_decision(request, action, accounts=(operator.name,), detail=f"{operator.name}: {operator.role}")
