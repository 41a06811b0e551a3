"""Judging closed cases again as they arrived, and reading what shadow mode would have done with live ones."""

import math
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from console.evaluation.results import Action, CaseResult
from judgement.judge import Judge
from learning.artifact import Learned
from learning.history.closed_case import ClosedCase
from learning.knowledge.articles import load_articles
from learning.knowledge.search import Knowledge
from learning.retrieval import FOLDER, load_matcher, recall
from shared.case import Case
from shared.errors import RunFailedError, UnavailableError
from shared.run.record import Run
from shared.settings import Settings
from shared.verdict import (
    STRAIGHT_TO_PEOPLE,
    Briefing,
    Evidence,
    Manipulation,
    Question,
    Referral,
    Repair,
    Usage,
    Verdict,
)

DEFAULT_SHARE, DEFAULT_MOST = 0.3, 1000
MODEL_TRIES = 6


class PastRetriever:
    """Gives evidence from only what was known at one moment."""

    def __init__(self, settings: Settings) -> None:
        self.learned: Learned | None = None
        self._knowledge, self._matcher = Knowledge(load_articles(FOLDER)), load_matcher(settings)
        if self._matcher:
            self._matcher.embed_titles(self._knowledge.titles(), wait=None)

    def learn(self, cases: Sequence[ClosedCase], target: float) -> None:
        from learning.train import train

        encoder = self._matcher.encoder if self._matcher else None
        self.learned = train(cases, target, encoder, self.learned.vectors if self.learned else None)

    def evidence(self, case: Case) -> Evidence:
        return recall(self.learned, self._knowledge, case, self._matcher)


def _arrival(case: ClosedCase) -> tuple[float, int]:
    return case.created or case.closed or 0.0, case.id


def newest(history: Sequence[ClosedCase], count: int | None) -> list[ClosedCase]:
    """The last `count` cases, in order of arrival. By default most of the history is left to learn from."""
    count = count or min(math.ceil(DEFAULT_SHARE * len(history)), DEFAULT_MOST)
    return sorted(history, key=_arrival)[-count:]


def known_before(history: Sequence[ClosedCase], first: ClosedCase) -> list[ClosedCase]:
    """The cases closed before `first` arrived. One opened earlier and closed later had no answer yet."""
    return [case for case in history if max(_arrival(case), case.recency) < _arrival(first)]


def _action(verdict: Verdict | None, group: int | None) -> Action:
    if verdict is None:
        return "failed"
    if isinstance(verdict, Repair | Question | Manipulation):
        return verdict.kind
    if isinstance(verdict, Referral) and verdict.reason in STRAIGHT_TO_PEOPLE:
        return "people"
    return "unrouted" if group is None else "routed"


def _result(number: str, subject: str, verdict: Verdict | None, briefing: Briefing | None, usage: Usage) -> CaseResult:
    briefing = briefing or Briefing(asked="")
    return CaseResult(
        number=number,
        subject=subject,
        action=_action(verdict, briefing.group),
        runbook=verdict.runbook if isinstance(verdict, Repair | Question) else None,
        routed=briefing.group,
        guess=briefing.group,
        chance=briefing.confidence,
        sources=briefing.sources,
        similar=len(briefing.similar),
        usage=usage,
    )


def _judged(judge: Judge, case: Case) -> CaseResult:
    verdict: Verdict | None = None
    usage, tries = Usage(), 0
    while True:
        try:
            if verdict is None:
                verdict, usage = judge.judge(case, usage)
            if isinstance(verdict, Repair | Question):
                return _result(case.number, case.subject, verdict, None, usage)
            briefing, usage = judge.brief(case, verdict, usage, investigate=False)
            return _result(case.number, case.subject, verdict, briefing, usage)
        except RunFailedError:
            return _result(case.number, case.subject, None, None, usage)
        except UnavailableError as error:
            if (tries := tries + 1) == MODEL_TRIES:
                raise
            time.sleep(min(error.wait, 60))


def replay(
    history: Sequence[ClosedCase], cases: Sequence[ClosedCase], judge: Judge, past: PastRetriever, target: float
) -> Iterator[CaseResult]:
    """Judges each of `cases`. `judge` takes its evidence from `past`, which is trained again before each stretch."""
    from learning.routing.training import SMALL_HISTORY

    def try_one(closed: ClosedCase) -> CaseResult:
        case = closed.as_it_arrived()
        known = {"actual": closed.group, "description": closed.description}
        # The curve also needs the router's choice where it was not sure.
        guess, chance = next(iter(past.evidence(case).candidates), (None, 0.0))
        return _judged(judge, case).model_copy(update={**known, "guess": guess, "chance": chance})

    stretch = math.ceil(len(cases) / (4 if len(history) <= SMALL_HISTORY else 1))
    with ThreadPoolExecutor(1 if judge.engine_name == "offline" else 4, "replay") as pool:
        for start in range(0, len(cases), stretch):
            past.learn(known_before(history, cases[start]), target)
            yield from pool.map(try_one, cases[start : start + stretch])


def from_shadow(run: Run, closed: ClosedCase | None) -> CaseResult:
    result = _result(run.entry.row.number, run.subject, run.verdict, run.briefing, run.usage)
    return result.model_copy(update={"actual": closed.group, "description": closed.description}) if closed else result
