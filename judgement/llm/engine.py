"""Judging with a model: one call for a verdict and its hand-over, and more only to investigate."""

import time
from collections.abc import Mapping

import structlog
from redis import Redis

from judgement.briefing import STRAIGHT_TO_PEOPLE
from judgement.llm import validation
from judgement.llm.client import Calls
from judgement.llm.investigation import Investigation
from judgement.llm.prompt import VERDICT_TOOL, case_message, system_prompt
from shared.case import Case
from shared.errors import FleetError
from shared.gateway.client import Gateway
from shared.llm.base import Json, Model
from shared.project.runbook import Runbook
from shared.runtime.alerts import Alerts
from shared.settings import Settings
from shared.verdict import Check, Evidence, Manipulation, Question, Referral, Repair, Usage

log = structlog.get_logger()

TOOLS_KEPT_SECONDS = 60


class ModelEngine:
    def __init__(
        self,
        model: Model,
        settings: Settings,
        redis: Redis,
        runbooks: Mapping[str, Runbook],
        gateway: Gateway | None,
        alerts: Alerts,
    ) -> None:
        self.calls = Calls(model, system_prompt(runbooks, settings.language), settings.model, redis, alerts)
        self._settings, self._runbooks, self._gateway = settings.model, runbooks, gateway
        self._tools: tuple[float, list[Json]] = (0, [])

    def judge(self, case: Case, evidence: Evidence) -> tuple[Repair | Question | Manipulation | Referral, Usage]:
        message, whole = case_message(case, evidence)
        reply = self.calls.ask([{"role": "user", "content": message}], [VERDICT_TOOL], self._settings.timeout_seconds)
        said = validation.said_in(reply)
        if said is None:
            return Referral(reason="ambiguous"), reply.usage
        if said.decision == "manipulation":
            return validation.manipulation(said, case), reply.usage
        if said.decision == "person":
            return validation.referral(said, said.reason, case, evidence), reply.usage
        if said.reason in STRAIGHT_TO_PEOPLE:  # It chose a runbook, and saw a reason not to.
            return Referral(reason=said.reason), reply.usage
        sure = whole and said.confidence >= self._settings.min_confidence
        if sure and (chosen := validation.selection(said, case, self._runbooks)):
            return chosen, reply.usage
        # Its prose was written for a repair that will not happen.
        log.info("model_choice_not_followed", whole=whole, confidence=said.confidence)
        return Referral(reason="ambiguous" if whole else "unreadable"), reply.usage

    def investigate(
        self, case: Case, evidence: Evidence, spent: Usage
    ) -> tuple[Referral | None, tuple[Check, ...], Usage]:
        """A hand-over does not wait on this: whatever goes wrong, it goes ahead with what has been found."""
        investigation = said = None
        try:
            if self._gateway and self._settings.max_checks and (tools := self._read_only_tools(self._gateway)):
                investigation = Investigation(self.calls, self._gateway, tools, self._settings, spent)
                said = investigation.run(case_message(case, evidence)[0])
        except FleetError as error:
            log.warning("investigation_cut_short", cause=str(error))
        if investigation is None:
            return None, (), spent
        found = validation.referral(said, said.reason, case, evidence) if said and said.decision == "person" else None
        return found, tuple(investigation.checks), investigation.spent

    def _read_only_tools(self, gateway: Gateway) -> list[Json]:
        if time.monotonic() >= self._tools[0]:
            tools = [tool for tool in gateway.read_only_tools() if tool["name"] != VERDICT_TOOL["name"]]
            self._tools = time.monotonic() + TOOLS_KEPT_SECONDS, sorted(tools, key=lambda tool: tool["name"])
        return self._tools[1]
