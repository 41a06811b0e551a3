"""The routes that show and change what the gateway permits: the pause, approvals, overrides and trust."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import structlog
from pydantic import Field
from starlette.requests import Request
from starlette.responses import Response

from gateway.approvers.panels import answers_of
from gateway.consent.consents import Consents
from gateway.errors import RequestRefusedError
from gateway.http import requests
from gateway.http.api.routes import EITHER, OPERATOR, AboutCase, ApiRoute, acting_person, sign_decision
from gateway.http.responses import json_reply
from gateway.policy.approvals import Approvals, case_holder
from gateway.policy.controls import Controls
from gateway.repairs.trust import Trust
from gateway.storage.audit.events import accounts_among
from gateway.storage.clock import SteadyClock
from gateway.storage.db import Database
from gateway.storage.reconciliation import unresolved
from shared.frozen_model import FrozenModel
from shared.gateway.schemas import Approval, GatewayState, call_text

log = structlog.get_logger()


class AboutRunbook(FrozenModel):
    runbook: str


class WithReason(FrozenModel):
    reason: str = Field("", max_length=1000)


class Lately(FrozenModel):
    open_within: float = Field(ge=0, allow_inf_nan=False)


@dataclass(frozen=True)
class ControlApi:
    db: Database
    clock: SteadyClock
    approvals: Approvals
    controls: Controls
    trust: Trust
    runbooks: Collection[str]
    consents: Consents
    unavailable: Callable[[], dict[str, str]]
    """The runbooks that cannot run for now, each with the reason."""
    editions: Mapping[str, str]
    broken_edit: Callable[[], str]

    def endpoints(self) -> list[ApiRoute]:
        return [
            ApiRoute("GET", "state", EITHER, self._state),
            ApiRoute("GET", "approvals", EITHER, self._approvals),
            ApiRoute("GET", "approvals/waits", EITHER, self._approval_waits),
            ApiRoute("POST", "reopened", EITHER, self._reopened),
            ApiRoute("POST", "pause", EITHER, self._pause, "pause"),
            ApiRoute("POST", "resume", OPERATOR, self._resume, "resume"),
            ApiRoute("POST", "approvals/{id}/approve", OPERATOR, partial(self._decide, approve=True), "approve"),
            ApiRoute("POST", "approvals/{id}/deny", OPERATOR, partial(self._decide, approve=False), "deny"),
            ApiRoute("POST", "overrides", OPERATOR, self._override, "requeue"),
            ApiRoute("POST", "trust", OPERATOR, self._trust, "trust"),
            ApiRoute("GET", "unresolved", OPERATOR, self._unresolved),
        ]

    async def _state(self, _request: Request, _body: Any) -> Response:
        distrusted = tuple(name for name in self.trust.distrusted() if name in self.runbooks)
        state = GatewayState(
            paused=self.controls.paused,
            runbooks=tuple(self.runbooks),
            distrusted=distrusted,
            unavailable=self.unavailable(),
            editions=dict(self.editions),
            broken_edit=self.broken_edit(),
        )
        return json_reply(state.model_dump())

    async def _approvals(self, request: Request, _body: Any) -> Response:
        listed = self.approvals.listed(request.query_params.get("case"))
        return json_reply([self._dated(self._with_approvers(each), "created", "expires", "decided") for each in listed])

    async def _approval_waits(self, request: Request, _body: Any) -> Response:
        seconds = requests.parse_as(Lately, dict(request.query_params)).open_within
        return json_reply([each.model_dump() for each in self.approvals.waits(seconds)])

    async def _reopened(self, request: Request, body: Any) -> Response:
        case = requests.parse_as(AboutCase, body).case
        self.trust.note_reopened(case)
        return await self._confirm(request, case=case)

    async def _pause(self, request: Request, body: Any) -> Response:
        reason = requests.parse_as(WithReason, body).reason
        if not self.controls.paused:
            with self.db.transaction():
                self.controls.pause()
                sign_decision(request, detail=reason)
        return await self._confirm(request, paused=True)

    async def _resume(self, request: Request, body: Any) -> Response:
        reason = requests.parse_as(WithReason, body).reason
        if self.controls.paused:
            with self.db.transaction():
                self.controls.resume()
                sign_decision(request, detail=reason)
        return await self._confirm(request, paused=False)

    async def _decide(self, request: Request, body: Any, *, approve: bool) -> Response:
        id, reason = request.path_params["id"], requests.parse_as(WithReason, body).reason
        # A decision that was already made is refused in here, so that a second click signs nothing.
        with self.db.transaction():
            journals = self.consents.decide_as_operator(id, acting_person(request).name, approve=approve, reason=reason)
            approval = self.approvals.get(id)
            calls = [call_text(*step) for step in approval.steps]
            sign_decision(
                request,
                case=approval.case,
                runbook=approval.runbook or approval.agent or "",
                accounts=accounts_among(value for _, args in approval.steps for value in args.values()),
                detail="; ".join(filter(None, (*calls, reason, f"approval {id}"))),
            )
        for journal in journals:
            await journal.sync()
        return await self._confirm(request, **approval.model_dump(include={"id", "status", "case", "agent"}))

    async def _override(self, request: Request, body: Any) -> Response:
        case = requests.parse_as(AboutCase, body).case
        with self.db.transaction():
            self.controls.override(case)
            self.approvals.lift_denials(case_holder(case))
            sign_decision(request, case=case)
        return await self._confirm(request, case=case)

    async def _trust(self, request: Request, body: Any) -> Response:
        runbook = requests.parse_as(AboutRunbook, body).runbook
        if runbook not in self.runbooks:
            known = ", ".join(self.runbooks)
            raise RequestRefusedError(404, "not_found", f"there is no such runbook; the gateway has {known}")
        with self.db.transaction():
            self.trust.restore(runbook)
            sign_decision(request, runbook=runbook)
        return await self._confirm(request, runbook=runbook)

    async def _unresolved(self, _request: Request, _body: Any) -> Response:
        return json_reply([self._dated(each, "started") for each in unresolved(self.db)])

    async def _confirm(self, request: Request, **change: Any) -> Response:
        """Answers once the change is on the disk, and logs who made it."""
        await self.db.sync()
        log.info("control", route=request.state.route, by=request.state.caller, **change)
        return json_reply(change)

    def _with_approvers(self, approval: Approval) -> Approval:
        if not (progress := self.consents.progress(approval.id)):
            return approval
        named = {"by_consent": True, "approvers": answers_of(progress), "needs_operator": progress.needs_operator}
        return approval.model_copy(update=named)

    def _dated(self, record: FrozenModel, *times: str) -> dict[str, Any]:
        """The record with dates in place of the records' own time, which means nothing to a caller."""
        fields = record.model_dump()
        return fields | {name: self.clock.date(fields[name]) for name in times if fields[name] is not None}
