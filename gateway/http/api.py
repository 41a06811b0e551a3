"""`/api/v1`: repairs and checks for the fleet, and the operator's controls."""

import math
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import structlog
from pydantic import Field
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from gateway.checks import read_only_tools, run_check
from gateway.errors import RequestRefusedError
from gateway.http import requests
from gateway.http.auth import Callers, unauthorised
from gateway.http.responses import invocation_reply, json_reply, outcome_or
from gateway.invocations import Invocations, Work
from gateway.policy.approvals import case_holder
from gateway.repairs.runner import run_repair
from gateway.services import Services
from gateway.storage.canonical import digest
from gateway.storage.idempotency import Claim
from gateway.storage.reconciliation import unresolved
from shared.case import FrozenModel
from shared.errors import UnavailableError
from shared.gateway.schemas import Clearance, GatewayState, RepairRequest

log = structlog.get_logger()

MAX_BODY_BYTES = 65_536
FLEET, OPERATOR, EITHER = ("fleet",), ("operator",), ("fleet", "operator")
Handler = Callable[[Request, Any], Awaitable[Any]]


class CheckRequest(FrozenModel):
    tool: str = Field(max_length=200)
    args: dict[str, Any] = Field({}, max_length=64)


class AboutCase(FrozenModel):
    case: str = Field(min_length=1, max_length=100)


class AboutFix(AboutCase):
    invocation: str = Field(max_length=100)


class AboutRunbook(FrozenModel):
    runbook: str


class Api:
    def __init__(self, services: Services, callers: Callers, invocations: Invocations) -> None:
        self._services, self._callers, self._invocations = services, callers, invocations

    def routes(self) -> list[Route]:
        table: list[tuple[str, str, tuple[str, ...], Handler]] = [
            ("POST", "repairs", FLEET, self._repair),
            ("POST", "repairs/{key}/start", FLEET, self._start),
            ("POST", "repairs/{key}/withdraw", FLEET, self._withdraw),
            ("POST", "recorded", FLEET, self._recorded),
            ("POST", "checks", FLEET, self._check),
            ("GET", "state", EITHER, self._state),
            ("GET", "tools", EITHER, self._tools),
            ("GET", "approvals", EITHER, self._approvals),
            ("POST", "reopened", EITHER, self._reopened),
            ("POST", "pause", EITHER, self._pause),
            ("POST", "resume", OPERATOR, self._resume),
            ("POST", "approvals/{id}/approve", OPERATOR, partial(self._decide, approve=True)),
            ("POST", "approvals/{id}/deny", OPERATOR, partial(self._decide, approve=False)),
            ("POST", "overrides", OPERATOR, self._override),
            ("POST", "trust", OPERATOR, self._trust),
            ("GET", "unresolved", OPERATOR, self._unresolved),
        ]
        return [
            Route(f"/api/v1/{path}", partial(self._guarded, path, roles, handler), methods=[method])
            for method, path, roles, handler in table
        ]

    async def _guarded(self, route: str, roles: tuple[str, ...], handler: Handler, request: Request) -> Response:
        request.state.route = route
        if not (caller := self._callers.bearer(request.headers)):
            raise unauthorised()
        request.state.caller = caller.name
        if caller.role not in roles:
            raise RequestRefusedError(403, "forbidden", f"this needs the {' or the '.join(roles)} token")
        raw = await requests.read_body(request, MAX_BODY_BYTES)
        answer = await handler(request, requests.parse_json(raw) if raw else {})
        if isinstance(answer, Response):
            return answer
        if request.method == "POST":
            await self._services.store.sync()
            log.info("control", route=route, by=caller.name, **answer)
        return json_reply(answer)

    async def _repair(self, request: Request, body: Any) -> Response:
        asked = requests.parse_as(RepairRequest, body)
        requests.parse_as(AboutCase, body)
        runbook = self._services.project.runbooks.get(asked.runbook)
        if runbook is None or runbook.params.keys() != asked.params.keys():
            # In a rolling deploy the workers may have a new or edited runbook before the gateway does.
            raise UnavailableError(f"it has no runbook named {asked.runbook[:64]} with these parameters")
        # Bound to what the runbook runs, so that an edit of its wording strands no case.
        steps = [(step.tool, step.args) for step in runbook.steps().values()]
        bound = digest({"version": 1, "route": "repairs", "target": steps, "input": body})
        claim = Claim(requests.idempotency_key(request), "repair", asked.runbook[:64], "fleet", bound)
        age = time.time() - (asked.first_seen + _clock_offset(request))
        local = asked.model_copy(update={"first_seen": self._services.clock.ago(age)})
        return await self._invoke(request, claim, partial(run_repair, self._services, local))

    async def _start(self, request: Request, body: Any) -> Response:
        clearance, clearances = requests.parse_as(Clearance, body), self._services.clearances
        key = request.path_params["key"]
        if self._services.stopping:
            clearances.withdraw(key)  # Said now, so that the fleet need not wonder whether the fix started.
        return json_reply({"started": clearances.grant(key, clearance)})

    async def _withdraw(self, request: Request, _body: Any) -> Response:
        self._services.clearances.withdraw(request.path_params["key"])
        return json_reply({})

    async def _recorded(self, _request: Request, body: Any) -> Response:
        fix = requests.parse_as(AboutFix, body)
        self._services.cases.note_recorded(fix.case, fix.invocation)
        return json_reply({})

    async def _check(self, request: Request, body: Any) -> Response:
        asked, seconds = requests.parse_as(CheckRequest, body), requests.preference(request).wait or math.inf
        bound = digest({"version": 1, "route": "checks", "input": body})
        claim = Claim(requests.idempotency_key(request), "check", asked.tool, "fleet", bound)
        # The tool is given the caller's wait, and the reply a little longer, so that a time-out is reported as one.
        return await self._invoke(
            request, claim, partial(run_check, self._services, asked.tool, asked.args, seconds), 1
        )

    async def _invoke(self, request: Request, claim: Claim, work: Work, grace: float = 0) -> Response:
        """A worker that dies cancels nothing: whoever continues its case asks again with the same key."""
        prefer, clearances = requests.preference(request), self._services.clearances
        request.state.invocation = claim.id
        if not (result := self._invocations.known(claim)):
            self._invocations.begin(claim, work)
        if not result or (prefer.is_async and result["status"] == "in_progress"):
            wait = prefer.wait and prefer.wait + grace
            result = await outcome_or(clearances.ready(claim.id), self._invocations, claim.id, wait)
        if result["status"] == "in_progress" and (ticket := clearances.ticket(claim.id)):
            result = result | {"ticket": ticket.model_dump()}
        return invocation_reply(claim.id, result | {"boot": clearances.boot}, prefer)

    async def _state(self, _request: Request, _body: Any) -> Any:
        runbooks = tuple(self._services.project.runbooks)
        distrusted = tuple(name for name in self._services.trust.distrusted() if name in runbooks)
        return GatewayState(
            paused=self._services.controls.paused, runbooks=runbooks, distrusted=distrusted
        ).model_dump()

    async def _tools(self, _request: Request, _body: Any) -> Any:
        return [manifest.offer() for manifest in read_only_tools(self._services.project).values()]

    async def _approvals(self, request: Request, _body: Any) -> Any:
        listed = self._services.approvals.listed(request.query_params.get("case"))
        return [self._dated(each, "created", "expires", "decided") for each in listed]

    async def _reopened(self, _request: Request, body: Any) -> Any:
        case = requests.parse_as(AboutCase, body).case
        self._services.trust.note_reopened(case)
        return {"case": case}

    async def _pause(self, _request: Request, _body: Any) -> Any:
        self._services.controls.pause()
        return {"paused": True}

    async def _resume(self, _request: Request, _body: Any) -> Any:
        self._services.controls.resume()
        return {"paused": False}

    async def _decide(self, request: Request, _body: Any, *, approve: bool) -> Any:
        approval = self._services.approvals.decide(request.path_params["id"], approve=approve)
        return approval.model_dump(include={"id", "status", "case", "agent"})

    async def _override(self, _request: Request, body: Any) -> Any:
        case = requests.parse_as(AboutCase, body).case
        self._services.controls.override(case)
        self._services.approvals.lift_denials(case_holder(case))
        return {"case": case}

    async def _trust(self, _request: Request, body: Any) -> Any:
        runbook, known = requests.parse_as(AboutRunbook, body).runbook, self._services.project.runbooks
        if runbook not in known:
            raise RequestRefusedError(404, "not_found", f"there is no such runbook; the gateway has {', '.join(known)}")
        self._services.trust.restore(runbook)
        return {"runbook": runbook}

    async def _unresolved(self, _request: Request, _body: Any) -> Any:
        return [self._dated(each, "started") for each in unresolved(self._services.store)]

    def _dated(self, record: FrozenModel, *times: str) -> dict[str, Any]:
        """The record with dates in place of the records' own time, which means nothing to a caller."""
        fields = record.model_dump()
        return fields | {name: self._services.clock.date(fields[name]) for name in times if fields[name] is not None}


def _clock_offset(request: Request) -> float:
    """How far this machine's clock is ahead of the fleet's."""
    try:
        offset = time.time() - float(request.headers.get("fleet-clock") or time.time())
    except ValueError:
        offset = math.nan
    if not math.isfinite(offset):
        raise RequestRefusedError(400, "invalid_request", "Fleet-Clock must be seconds since 1970")
    return offset
