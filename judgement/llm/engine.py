"""Judging with a model: one call for a verdict and its hand-over, and more only to investigate."""

import time
from collections.abc import Mapping

import structlog

from judgement.engine import EngineVerdict, EvidenceSource, InvestigationResult
from judgement.llm import validation
from judgement.llm.client import ModelClient
from judgement.llm.investigation import Investigation
from judgement.llm.prompt import case_message, system_prompt
from judgement.llm.requests import request_selection
from judgement.llm.verdict_tool import VERDICT_TOOL, ModelVerdict, verdict_in
from judgement.requests.reader import RequestReader
from shared.case import Case
from shared.errors import FleetError
from shared.gateway.client import Gateway
from shared.llm.model import Json, Model
from shared.project.runbook import Runbook
from shared.runtime.alerts import Alerts
from shared.settings import Settings
from shared.store.connection import Redis
from shared.verdict import STRAIGHT_TO_PEOPLE, Evidence, Referral, Usage

log = structlog.get_logger()

TOOLS_KEPT_SECONDS = 60


class ModelEngine:
    """An `Engine` that asks a language model, and accepts only what the case bears out."""

    def __init__(
        self,
        model: Model,
        settings: Settings,
        redis: Redis,
        runbooks: Mapping[str, Runbook],
        gateway: Gateway | None,
        alerts: Alerts,
        retriever: EvidenceSource,
    ) -> None:
        self.name = model.name
        self._client = ModelClient(model, system_prompt(runbooks, settings.language), settings.model, redis, alerts)
        self._settings, self._runbooks, self._gateway, self._retriever = settings.model, runbooks, gateway, retriever
        self._requests = RequestReader(runbooks)
        self._tools: list[Json] = []
        self._tools_expire = 0.0

    def check_ready(self) -> None:
        self._client.check_ready()

    def can_afford(self, spent: Usage) -> bool:
        return self._client.can_afford(spent)

    def judge(self, case: Case) -> tuple[EngineVerdict, Usage]:
        evidence = self._retriever.evidence(case)
        message, whole = case_message(case, evidence)
        reply = self._client.ask([{"role": "user", "content": message}], [VERDICT_TOOL], self._settings.timeout_seconds)
        return self._validated(verdict_in(reply), case, evidence, whole=whole), reply.usage

    def investigate(self, case: Case, evidence: Evidence, spent: Usage) -> InvestigationResult:
        """Lets the model use the read-only tools. Whatever goes wrong, the hand-over goes ahead with what was found."""
        if not (self._gateway and self._settings.max_checks and (tools := self._read_only_tools(self._gateway))):
            return InvestigationResult(spent)
        investigation = Investigation(self._client, self._gateway, tools, self._settings, spent)
        referral = None
        try:
            said = investigation.run(case_message(case, evidence)[0])
            if said and said.decision == "person":
                referral = validation.referral(said, said.reason, case, evidence)
        except FleetError as error:
            log.warning("investigation_cut_short", cause=str(error))
        return InvestigationResult(investigation.spent, tuple(investigation.checks), referral)

    def _validated(self, said: ModelVerdict | None, case: Case, evidence: Evidence, *, whole: bool) -> EngineVerdict:
        """What code accepts of the model's verdict. `whole` says that the model saw all of the case."""
        if said is None:
            return Referral(reason="ambiguous")
        if said.decision == "manipulation":
            return validation.manipulation(said, case)
        if said.decision == "person":
            return validation.referral(said, said.reason, case, evidence)
        if said.reason in STRAIGHT_TO_PEOPLE:  # It chose a runbook, and saw a reason not to.
            return Referral(reason=said.reason)
        sure = whole and said.confidence >= self._settings.min_confidence
        if sure and (chosen := self._selection(said, case)):
            return chosen
        # Its prose was written for a repair that will not happen.
        log.info("model_choice_not_followed", whole=whole, confidence=said.confidence)
        return Referral(reason="ambiguous" if whole else "unreadable")

    def _selection(self, said: ModelVerdict, case: Case) -> EngineVerdict | None:
        runbook = self._runbooks.get(said.runbook)
        if runbook and runbook.kind == "request":
            return request_selection(said, self._requests.read(case), validation.own_words(case), case.requester)
        return validation.selection(said, case, self._runbooks)

    def _read_only_tools(self, gateway: Gateway) -> list[Json]:
        """The gateway's read-only tools, or none if it cannot be asked."""
        if time.monotonic() >= self._tools_expire:
            try:
                tools = [tool for tool in gateway.read_only_tools() if tool["name"] != VERDICT_TOOL["name"]]
            except FleetError as error:
                log.warning("investigation_cut_short", cause=str(error))
                return []
            self._tools = sorted(tools, key=lambda tool: tool["name"])
            self._tools_expire = time.monotonic() + TOOLS_KEPT_SECONDS
        return self._tools
