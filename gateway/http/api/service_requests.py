"""The routes about service requests that wait: for their day, or for an operator's pick of an unclear name."""

from dataclasses import dataclass
from typing import Any

import structlog
from pydantic import Field
from starlette.requests import Request
from starlette.responses import Response

from gateway.approvers.lookup import entry_of
from gateway.directory.entries import Ambiguous, Found, Group, Person
from gateway.directory.errors import DirectoryRefusedError
from gateway.errors import RequestRefusedError
from gateway.http import requests
from gateway.http.api.routes import EITHER, OPERATOR, AboutCase, ApiRoute, fleet_time, sign_decision
from gateway.http.responses import json_reply
from gateway.requests.job import RequestServices
from gateway.requests.picks import folded
from gateway.requests.runner import withdraw
from gateway.requests.steps.resolve import MOST_CANDIDATES
from shared.frozen_model import FrozenModel
from shared.gateway.incidents import alert_name
from shared.gateway.schemas import Unclear

log = structlog.get_logger()


class AboutWords(FrozenModel):
    words: str = Field(max_length=1000)


class PickRequest(AboutCase, AboutWords):
    entry: str = Field(min_length=1, max_length=1000)


@dataclass(frozen=True)
class RequestApi:
    services: RequestServices

    def endpoints(self) -> list[ApiRoute]:
        return [
            ApiRoute("GET", "scheduled", EITHER, self._scheduled),
            ApiRoute("POST", "withdrawn", EITHER, self._withdrawn),
            ApiRoute("GET", "unclear", EITHER, self._unclear),
            ApiRoute("GET", "picks", OPERATOR, self._picks),
            ApiRoute("POST", "picks", OPERATOR, self._pick, "pick"),
            ApiRoute("POST", "picks/forget", OPERATOR, self._forget, "forget"),
        ]

    async def _scheduled(self, request: Request, _body: Any) -> Response:
        if (now := fleet_time(request)) is not None:
            self.services.calendar.note_fleet_time(now)
        held = [each for each in self.services.repairs.controls.holds.waiting() if not alert_name(each.case)]
        return json_reply([each.model_dump() for each in (*self.services.calendar.scheduled(), *held)])

    async def _withdrawn(self, request: Request, body: Any) -> Response:
        case = requests.parse_as(AboutCase, body).case
        withdraw(self.services, case)
        self.services.picks.note_unclear(case, ())
        return await self._confirm(request, {}, case=case)

    async def _unclear(self, request: Request, _body: Any) -> Response:
        listed = self.services.picks.unclear(request.query_params.get("case"))
        return json_reply([each.model_dump() for each in listed])

    async def _picks(self, _request: Request, _body: Any) -> Response:
        return json_reply([each.model_dump() for each in self.services.picks.groups()])

    async def _pick(self, request: Request, body: Any) -> Response:
        asked, picks = requests.parse_as(PickRequest, body), self.services.picks
        names = [each for each in picks.unclear(asked.case) if each.type != "date"]
        unclear = next((each for each in names if folded(each.words) == folded(asked.words)), None)
        if unclear is None:
            known = ", ".join(repr(each.words) for each in names) or "none"
            why = f"these words are not unclear in case {asked.case}; its unclear names are: {known}"
            raise RequestRefusedError(404, "not_found", why)
        entry = await self._only_entry(unclear, asked.entry)
        picked = entry_of(entry)
        if unclear not in picks.unclear(asked.case):
            raise RequestRefusedError(409, "conflict", "somebody else has just picked what these words mean")
        with self.services.repairs.db.transaction():
            picks.pick(unclear, entry.dn)
            detail = f'"{unclear.words}" is {picked.label}'
            sign_decision(request, case=asked.case, accounts=(picked.account or picked.name,), detail=detail)
        return await self._confirm(request, picked.model_dump(), case=asked.case, entry=entry.dn)

    async def _only_entry(self, unclear: Unclear, words: str) -> Person | Group:
        lookup = self.services.repairs.lookup()
        try:
            answer = await (lookup.find_group(words, "") if unclear.type == "group" else lookup.find_person(words))
        except DirectoryRefusedError as refusal:
            raise RequestRefusedError(409, "refused", str(refusal)) from None
        if isinstance(answer, Found):
            return answer.entry
        if isinstance(answer, Ambiguous):
            choices = "; ".join(each.dn for each in answer.candidates[:MOST_CANDIDATES])
            raise RequestRefusedError(409, "ambiguous", f"{words!r} is not exact enough; give one of: {choices}")
        raise RequestRefusedError(404, "not_found", f"the directory has no {unclear.type} {words!r}")

    async def _forget(self, request: Request, body: Any) -> Response:
        words = requests.parse_as(AboutWords, body).words
        with self.services.repairs.db.transaction():
            if not self.services.picks.forget_group(words):
                raise RequestRefusedError(404, "not_found", f"no group is remembered for {words!r}")
            sign_decision(request, detail=words)
        return await self._confirm(request, {}, words=words)

    async def _confirm(self, request: Request, reply: dict[str, Any], **change: str) -> Response:
        """Answers once the change is on the disk, and logs who made it."""
        await self.services.repairs.db.sync()
        log.info("control", route=request.state.route, by=request.state.caller, **change)
        return json_reply(reply)
