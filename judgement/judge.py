"""The one way in to judgement: the screens, then an engine, then the checks on the engine's verdict."""

from collections.abc import Mapping

from judgement.advice import confirmation
from judgement.briefing import write_briefing
from judgement.choosing import combined
from judgement.engine import Engine, EvidenceSource, InvestigationResult
from judgement.llm.engine import ModelEngine
from judgement.offline.engine import Match, OfflineEngine
from judgement.offline.feedback import FleetFeedback
from judgement.requests.reader import Reading, RequestReader
from judgement.screens.injection import is_doubtful
from judgement.screens.screening import screen_case
from judgement.technicians import with_given_values
from learning.retrieval import Retriever
from shared.case import Case
from shared.errors import SetupError
from shared.gateway.client import Gateway
from shared.llm.providers import connect
from shared.project.runbook import Runbook
from shared.runtime.alerts import Alerts
from shared.settings import Settings
from shared.store.connection import Redis
from shared.store.learning.feedback import Outcome
from shared.verdict import STRAIGHT_TO_PEOPLE, Briefing, Manipulation, Offer, Question, Referral, Repair, Usage, Verdict


class Judge:
    """Judges cases, from any thread. A model's outage raises UnavailableError, and its failure RunFailedError."""

    def __init__(
        self,
        settings: Settings,
        redis: Redis | None,
        runbooks: Mapping[str, Runbook],
        gateway: Gateway | None,
        alerts: Alerts,
        retriever: EvidenceSource | None = None,
    ) -> None:
        self._language, self._runbooks = settings.language, runbooks
        self._retriever = retriever or Retriever(settings, redis)
        self._questions = {param.ask for each in runbooks.values() for param in each.params.values() if param.ask}
        repairs = {name: each for name, each in runbooks.items() if each.kind == "repair"}
        self._offline, self._requests = OfflineEngine(repairs, FleetFeedback(redis)), RequestReader(runbooks)
        self._engine: Engine = self._offline
        if model := connect(settings.model):
            if redis is None:
                raise SetupError("redis.url: is not set, and the caps on a model's spend are kept there")
            self._engine = ModelEngine(model, settings, redis, runbooks, gateway, alerts, self._retriever)
        self.engine_name = self._engine.name

    def check_ready(self) -> None:
        """Raises UnavailableError while the model is down or has asked the fleet to wait."""
        self._engine.check_ready()

    def judge(self, case: Case, spent: Usage) -> tuple[Verdict, Usage]:
        """The verdict, and all that the run has now cost."""
        if decided_by_code := screen_case(case) or confirmation(case, self._questions):
            return decided_by_code, spent
        case = with_given_values(case, self._runbooks.values())
        engine = self._engine if self._engine.can_afford(spent) else self._offline
        verdict, usage = engine.judge(case)
        is_a_repair = isinstance(verdict, Repair | Question) and self._runbooks[verdict.runbook].kind == "repair"
        if engine is not self._offline and is_a_repair and isinstance(verdict, Repair | Question):
            verdict = self._offline.checked(case, verdict)
        # Unless it chose a repair, a model has already had its say on requests.
        if (engine is self._offline or is_a_repair) and (request := self._requests.read(case)):
            reported = self._offline.reports_a_fault(case)
            verdict = combined(verdict, request, self._runbooks, fault_reported=reported)
        if isinstance(verdict, Repair | Offer | Question) and is_doubtful(case):
            verdict = Referral(reason="ambiguous")
        return verdict, spent + usage

    def learn(self, case: Case, outcome: Outcome, runbook: str | None = None) -> None:
        """Remember the answer to this case's offer of `runbook`, or that the case came back after its repair."""
        self._offline.learn(case, outcome, runbook)

    def brief(self, case: Case, verdict: Verdict, spent: Usage, *, investigate: bool) -> tuple[Briefing, Usage]:
        """The briefing for a hand-over, and all that the run has now cost. Calls the model only to investigate."""
        evidence = self._retriever.evidence(case)
        found = InvestigationResult(spent)
        if investigate and _is_worth_investigating(verdict):
            found = self._engine.investigate(case, evidence, spent)
        if found.referral and not isinstance(verdict, Question):
            reason = verdict.reason if isinstance(verdict, Referral) else "ambiguous"
            verdict = found.referral.model_copy(update={"reason": reason})
        return write_briefing(case, verdict, evidence, self._language, found.checks), found.spent

    def explain(self, case: Case) -> list[Match]:
        """How the offline engine weighs each runbook against `case`, best first, with the screens' say included."""
        matches = self._matches(case)
        if verdict := screen_case(case):
            cause = verdict.reason.replace("_", " ") if isinstance(verdict, Referral) else verdict.kind
            why = f"the case goes straight to a person ({cause})"
        elif matches and matches[0].selected and is_doubtful(case):
            why = "part of the case may be an order to the agent"
        else:
            return matches
        return [match.model_copy(update={"selected": False, "why": why}) for match in matches]

    def _matches(self, case: Case) -> list[Match]:
        """Every runbook of either kind, best first."""
        reading = self._requests.read(case)
        requests = [_match(name, reading) for name, each in self._runbooks.items() if each.kind == "request"]
        return sorted([*self._offline.matches(case), *requests], key=lambda each: (not each.selected, -each.score))


def _match(runbook: str, reading: Reading | None) -> Match:
    if reading is None or reading.runbook.name != runbook:
        return Match(runbook=runbook, score=0, why="the case does not ask for it")
    return Match(
        runbook=runbook,
        score=reading.score,
        why=reading.why,
        selected=isinstance(reading.verdict, Repair | Question),
        params={name: each if isinstance(each, str) else ", ".join(each) for name, each in reading.params.items()},
        missing=reading.missing,
    )


def _is_worth_investigating(verdict: Verdict) -> bool:
    if isinstance(verdict, Referral):
        return verdict.worth_checking and verdict.reason not in STRAIGHT_TO_PEOPLE
    return not isinstance(verdict, Manipulation | Offer)
