"""The routes by which the fleet has tools run: repairs, the clearance of their fixes, and read-only checks."""

import math
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import Field
from starlette.requests import Request
from starlette.responses import Response

from gateway.canonical import digest
from gateway.checks import read_only_tools, run_check
from gateway.http import requests
from gateway.http.api.routes import EITHER, FLEET, AboutCase, ApiRoute, fleet_time
from gateway.http.responses import invocation_reply, json_reply, outcome_or
from gateway.invocations.invocation import Work
from gateway.invocations.lifecycle import Invocations
from gateway.repairs.runner import run_repair
from gateway.requests.job import RequestServices
from gateway.requests.runner import run_request
from gateway.storage.idempotency import IdempotencyRecord
from shared.errors import UnavailableError
from shared.frozen_model import FrozenModel
from shared.gateway.schemas import Clearance, RepairRequest
from shared.project.runbook import Runbook

Steps = list[tuple[str, dict[str, str]]]


class CheckRequest(FrozenModel):
    tool: str = Field(max_length=200)
    args: dict[str, Any] = Field({}, max_length=64)


class AboutFix(AboutCase):
    invocation: str = Field(max_length=100)


class FleetApi:
    def __init__(self, invocations: Invocations, services: RequestServices, runbooks: Mapping[str, Runbook]) -> None:
        self._invocations, self._repairs, self._runbooks = invocations, services.repairs, runbooks
        self._requests, self._toolbox = services, services.repairs.toolbox
        self._begun_with: dict[str, list[Steps]] = {}
        """Each runbook's steps, in every edition of it that this process has been asked to run."""

    def endpoints(self) -> list[ApiRoute]:
        return [
            ApiRoute("POST", "repairs", FLEET, self._repair),
            ApiRoute("POST", "repairs/{key}/start", FLEET, self._start),
            ApiRoute("POST", "repairs/{key}/withdraw", FLEET, self._withdraw),
            ApiRoute("POST", "recorded", FLEET, self._recorded),
            ApiRoute("POST", "checks", FLEET, self._check),
            ApiRoute("GET", "tools", EITHER, self._tools),
            ApiRoute("GET", "runbooks", FLEET, self._runbooks_in_force),
        ]

    async def _repair(self, request: Request, body: Any) -> Response:
        asked = requests.parse_as(RepairRequest, body)
        requests.parse_as(AboutCase, body)
        key, runbook = requests.idempotency_key(request), self._runbooks.get(asked.runbook)
        if begun := self._begun_before_edit(key, asked.runbook, body):
            return await self._invoke(request, begun, None)
        if runbook is None or not runbook.takes(asked.params):
            # In a rolling deploy the workers may have a new or edited runbook before the gateway does.
            raise UnavailableError(f"it has no runbook named {asked.runbook[:64]} with these parameters")
        steps = _steps(runbook)
        if steps not in self._begun_with.setdefault(runbook.name, []):
            self._begun_with[runbook.name].append(steps)
        record, repairs = _record(key, runbook.name, steps, body), self._repairs.snapshot()
        if (now := fleet_time(request)) is not None and runbook.kind == "request":
            self._requests.calendar.note_fleet_time(now)
        age = (time.time() if now is None else now) - asked.first_seen
        local = asked.model_copy(update={"first_seen": self._repairs.clock.ago(age)})
        if runbook.kind == "request":
            services = replace(self._requests, repairs=repairs)
            return await self._invoke(request, record, partial(run_request, services, runbook, local))
        return await self._invoke(request, record, partial(run_repair, repairs, runbook, local))

    def _begun_before_edit(self, key: str, name: str, body: Any) -> IdempotencyRecord | None:
        """The same request, if it began under steps that were edited since. It runs, and is answered, as it began."""
        current = _steps(self._runbooks[name]) if name in self._runbooks else None
        earlier = [_record(key, name, steps, body) for steps in self._begun_with.get(name, ()) if steps != current]
        stored = self._invocations.records.find(key) if earlier else None
        return next((each for each in earlier if stored and each.request_hash == stored.request_hash), None)

    async def _start(self, request: Request, body: Any) -> Response:
        clearance, clearances = requests.parse_as(Clearance, body), self._repairs.clearances
        key = request.path_params["key"]
        if self._invocations.shutdown.begun:
            clearances.withdraw(key)  # Said now, so that the fleet need not wonder whether the fix started.
        return json_reply({"started": clearances.grant(key, clearance)})

    async def _withdraw(self, request: Request, _body: Any) -> Response:
        self._repairs.clearances.withdraw(request.path_params["key"])
        return json_reply({})

    async def _recorded(self, _request: Request, body: Any) -> Response:
        fix = requests.parse_as(AboutFix, body)
        self._repairs.cases.note_recorded(fix.case, fix.invocation)
        return json_reply({})

    async def _check(self, request: Request, body: Any) -> Response:
        asked, seconds = requests.parse_as(CheckRequest, body), requests.preference(request).wait or math.inf
        bound = digest({"version": 1, "route": "checks", "input": body})
        record = IdempotencyRecord(requests.idempotency_key(request), "check", asked.tool, "fleet", bound)
        # The tool is given the caller's wait, and the reply a little longer, so that a time-out is reported as one.
        work = partial(run_check, self._toolbox.snapshot(), asked.tool, asked.args, seconds)
        return await self._invoke(request, record, work, grace=1)

    async def _invoke(
        self, request: Request, record: IdempotencyRecord, work: Work | None, grace: float = 0
    ) -> Response:
        """Begins the work, or asks after it. A worker that dies cancels nothing: the next asks with the same key."""
        prefer, clearances = requests.preference(request), self._repairs.clearances
        request.state.invocation = record.id
        if not (result := self._invocations.known(record)):
            if work is None:
                raise UnavailableError("the runbook was edited before this request began; ask again")
            self._invocations.begin(record, work)
        if not result or (prefer.is_async and result["status"] == "in_progress"):
            wait = prefer.wait + grace if prefer.wait else prefer.wait
            result = await outcome_or(clearances.ready(record.id), self._invocations, record.id, wait)
        if result["status"] == "in_progress" and (ticket := clearances.ticket(record.id)):
            result = {**result, "ticket": ticket.model_dump()}
        return invocation_reply(record.id, {**result, "boot": clearances.boot}, prefer)

    async def _tools(self, _request: Request, _body: Any) -> Response:
        return json_reply([manifest.offer() for manifest in read_only_tools(self._toolbox).values()])

    async def _runbooks_in_force(self, _request: Request, _body: Any) -> Response:
        return json_reply([each.model_dump(mode="json", exclude_defaults=True) for each in self._runbooks.values()])


def _steps(runbook: Runbook) -> Steps:
    return [(step.tool, step.args) for step in runbook.steps().values()]


def _record(key: str, runbook: str, steps: Steps, body: Any) -> IdempotencyRecord:
    """Bound to what the runbook runs, so that an edit of its wording strands no case."""
    bound = digest({"version": 1, "route": "repairs", "target": steps, "input": body})
    return IdempotencyRecord(key, "repair", runbook[:64], "fleet", bound)
