"""The routes of holds and incidents."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from gateway.http import requests
from gateway.http.api.routes import EITHER, OPERATOR, ApiRoute, acting_person, sign_decision
from gateway.http.responses import json_reply
from gateway.policy.holds import Holds
from gateway.repairs.incidents import Incidents
from gateway.storage.db import Database
from shared.gateway.holds import Hold, HoldOrder


@dataclass(frozen=True)
class IncidentApi:
    db: Database
    holds: Holds
    incidents: Incidents

    def endpoints(self) -> list[ApiRoute]:
        return [
            ApiRoute("GET", "holds", EITHER, self._holds),
            ApiRoute("POST", "holds", OPERATOR, self._hold, act="hold"),
            ApiRoute("POST", "holds/{id}/lift", OPERATOR, self._lift, act="release"),
            ApiRoute("GET", "incidents", EITHER, self._incidents),
            ApiRoute("GET", "incidents/repaired", EITHER, self._repaired_cases),
        ]

    async def _holds(self, _request: Request, _body: Any) -> Response:
        return json_reply([each.model_dump() for each in self.holds.in_force()])

    async def _hold(self, request: Request, body: Any) -> Response:
        order = requests.parse_as(HoldOrder, body)
        return await self._decide(request, lambda by: self.holds.set(order, by))

    async def _lift(self, request: Request, _body: Any) -> Response:
        return await self._decide(request, lambda by: self.holds.lift(request.path_params["id"], by))

    async def _incidents(self, request: Request, _body: Any) -> Response:
        id, runbook = (request.query_params.get(name, "") for name in ("id", "runbook"))
        found = self.incidents.find(id) if id else self.incidents.listed(runbook)
        return json_reply([each.model_dump() for each in found])

    async def _repaired_cases(self, _request: Request, _body: Any) -> Response:
        return json_reply([each.model_dump() for each in self.incidents.repaired_cases()])

    async def _decide(self, request: Request, change: Callable[[str], Hold]) -> Response:
        """Makes the change in the caller's name, and answers once it is signed and on the disk."""
        with self.db.transaction():
            hold = change(acting_person(request).name)
            sign_decision(request, runbook=hold.runbook or "", detail=hold.describe(self.holds.zone))
        await self.db.sync()
        return json_reply(hold.model_dump())
