"""The one way in to judgement. What must never depend on a model is decided here first, by code."""

from collections.abc import Mapping
from typing import Protocol

from redis import Redis

from judgement.advice import confirmation
from judgement.briefing import STRAIGHT_TO_PEOPLE, briefing
from judgement.llm.engine import ModelEngine
from judgement.mail.messages import sort
from judgement.offline.engine import Match, Selector
from judgement.screens.injection import is_doubtful, screen
from judgement.screens.safety import concern
from learning.retrieval import Memory
from shared.case import Case
from shared.desk.parsing.prose import clean
from shared.errors import SetupError
from shared.gateway.client import Gateway
from shared.llm import base
from shared.locales import translate
from shared.project.runbook import Runbook
from shared.runtime.alerts import Alerts
from shared.settings import Settings
from shared.text.plain import PICTURE
from shared.verdict import Briefing, Check, Evidence, Manipulation, Question, Referral, Repair, Usage, Verdict


class Retriever(Protocol):
    def evidence(self, case: Case) -> Evidence: ...


class Judge:
    """Judges cases, from any thread. A model's outage raises UnavailableError, and its failure RunFailedError."""

    def __init__(
        self,
        settings: Settings,
        redis: Redis | None,
        runbooks: Mapping[str, Runbook],
        gateway: Gateway | None,
        alerts: Alerts,
        memory: Retriever | None = None,
    ) -> None:
        self._language, self._runbooks = settings.language, runbooks
        self._memory = memory or Memory(settings, redis)
        self._selector = Selector(runbooks)
        self._questions = {param.ask for each in runbooks.values() for param in each.params.values() if param.ask}
        self._engine: ModelEngine | None = None
        self.engine_name = "offline"
        if model := base.connect(settings.model):
            if redis is None:
                raise SetupError("redis.url: is not set, and the caps on a model's spend are kept there")
            self._engine = ModelEngine(model, settings, redis, runbooks, gateway, alerts)
            self.engine_name = model.name

    def check_ready(self) -> None:
        """Raises UnavailableError while the model is down or has asked the fleet to wait."""
        if self._engine:
            self._engine.calls.check_ready()

    def judge(self, case: Case, spent: Usage) -> tuple[Verdict, Usage]:
        """The verdict, and all that the case has now cost."""
        if settled := _screened(case) or confirmation(case, self._questions):
            return settled, spent
        verdict, spent = self._by_an_engine(case, spent)
        if isinstance(verdict, Repair | Question) and is_doubtful(case):
            return Referral(reason="ambiguous"), spent
        return verdict, spent

    def _by_an_engine(self, case: Case, spent: Usage) -> tuple[Verdict, Usage]:
        if not self._engine or not self._engine.calls.affordable(spent):
            return self._selector.select(case), spent
        verdict, usage = self._engine.judge(case, self._memory.evidence(case))
        if isinstance(verdict, Repair | Question) and (reason := self._selector.refusal(case, verdict)):
            verdict = Referral(reason=reason)
        return verdict, spent + usage

    def brief(self, case: Case, verdict: Verdict, spent: Usage, *, investigate: bool) -> tuple[Briefing, Usage]:
        """Calls the model only to investigate."""
        evidence = self._memory.evidence(case)
        checks: tuple[Check, ...] = ()
        urgent = isinstance(verdict, Manipulation) or getattr(verdict, "reason", None) in STRAIGHT_TO_PEOPLE
        if self._engine and investigate and not urgent and getattr(verdict, "worth_checking", True):
            found, checks, spent = self._engine.investigate(case, evidence, spent)
            if found and not isinstance(verdict, Question):
                verdict = found.model_copy(update={"reason": getattr(verdict, "reason", "ambiguous")})
        result = briefing(case, verdict, evidence, self._language, checks)
        if isinstance(verdict, Referral) and not result.likely_cause and not urgent:
            result = result.model_copy(update={"likely_cause": self._resemblance(case)})
        return result, spent

    def explain(self, case: Case) -> list[Match]:
        return _explained(case, self._selector)

    def _resemblance(self, case: Case) -> str:
        """A runbook whose fault is reported, though something kept it from being run."""
        for match in self._selector.matches(case)[:1]:
            if match.reported:
                runbook = self._runbooks[match.runbook]
                return translate(
                    self._language, "briefing.like_runbook", title=runbook.title, cause=runbook.cause
                ).strip()
        return ""


def explain(text: str, runbooks: Mapping[str, Runbook]) -> list[Match]:
    """How the offline engine weighs each runbook against `text`, best first."""
    return _explained(Case(id=0, number="", requester="requester", description=clean(text)), Selector(runbooks))


def _explained(case: Case, selector: Selector) -> list[Match]:
    matches = selector.matches(case)
    if verdict := _screened(case):
        why = f"the case goes straight to a person ({getattr(verdict, 'reason', verdict.kind).replace('_', ' ')})"
    elif matches and matches[0].selected and is_doubtful(case):
        why = "part of the case may be an order to the agent"
    else:
        return matches
    return [match.model_copy(update={"selected": False, "why": why}) for match in matches]


def _screened(case: Case) -> Manipulation | Referral | None:
    """The cases that no engine needs to see."""
    if attempt := screen(case):
        return attempt
    said, asides = sort(case)
    if reason := concern(said, asides):
        return Referral(reason=reason)
    has_body = any(each.text or each.quoted for each in said[1:]) or case.other_text
    if not has_body and (case.attachments or PICTURE in case.description or not case.subject):
        return Referral(reason="unreadable")
    return None
