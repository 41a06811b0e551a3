"""Judging with no model: the likeliest runbook is acted on, offered or dropped, by the doubts that the case leaves."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice

from judgement.engine import EngineVerdict, InvestigationResult
from judgement.mail.messages import without_strangers
from judgement.offline.bearing import shipped
from judgement.offline.doubts import DOUBTFUL, Doubt, Weight, is_on_topic, keys_of
from judgement.offline.feedback import FleetFeedback
from judgement.offline.profile import Profile
from judgement.offline.ranking import Ranking
from judgement.offline.weighing import MOST_CHARACTERS, ReadCase, Weighed, weigh
from judgement.offline.wording import telling
from judgement.parameters import question
from judgement.sentences.features import is_known
from judgement.sentences.reading import Clause
from judgement.sentences.roles import Role
from judgement.sentences.spelling import CODE
from shared.case import Case
from shared.frozen_model import FrozenModel
from shared.project.runbook import Runbook
from shared.store.learning.feedback import Feedback, Outcome
from shared.text.plain import shorten
from shared.verdict import UNQUOTED, Evidence, Offer, Question, Referral, Repair, Usage

LIKELY = 0.1
"""The score from which a runbook is worth a probe. A score is the chance that the case is about that runbook."""
FITS, LEAST_LIKE = 0.7, 0.15
"""The score from which it may run with no technician, if the case also holds this much of its wording."""
AGREES = 0.4
"""The score from which a model's choice of it is followed, or it is offered for a case that has none of its wording."""
RIVAL = 0.15
"""The score from which a second runbook makes the first an offer."""
MOST_READ, FAR_BEHIND = 7, 0.4
"""The case is read beside so many of the runbooks that are most like it, unless they are this far behind the first."""
SOME_REPORT = 0.08
"""The chance of a report that some clause must have. Below it, the case only speaks of the runbook's thing."""
_FAINT, _RIVALLED = "is only a little like the symptoms", "another runbook fits about as well"


class Match(FrozenModel):
    """How one runbook fares against a case."""

    runbook: str
    score: float
    why: str
    selected: bool = False
    params: dict[str, str] = {}
    missing: tuple[str, ...] = ()


@dataclass(frozen=True)
class Candidate:
    runbook: Runbook
    score: float
    weighed: Weighed

    @property
    def doubt(self) -> Doubt | None:
        """The heaviest."""
        return max(self.weighed.doubts, key=lambda each: each.weight, default=None)

    def doubting(self, *doubts: Doubt) -> "Candidate":
        return replace(self, weighed=replace(self.weighed, doubts=doubts))


class OfflineEngine:
    """An `Engine` that needs no model. It also checks the runbook that any other engine chooses."""

    name = "offline"

    def __init__(self, runbooks: Mapping[str, Runbook], feedback: FleetFeedback | None = None) -> None:
        self._profiles = {name: Profile(each) for name, each in runbooks.items()}
        self._ranking, self._feedback = Ranking(self._profiles), feedback or FleetFeedback()
        self._model = shipped()
        self._read = lru_cache(maxsize=4)(self._reading)  # Judging one case asks about it more than once.

    def check_ready(self) -> None:
        """It is always ready."""

    def can_afford(self, spent: Usage) -> bool:
        return True

    def judge(self, case: Case) -> tuple[EngineVerdict, Usage]:
        reading = self._read(case)
        best = self._likeliest(reading, self._scores(reading)) or self._in_quoted_mail(reading)
        return _verdict(best) if best else Referral(reason="no_runbook"), Usage()

    def investigate(self, case: Case, evidence: Evidence, spent: Usage) -> InvestigationResult:
        return InvestigationResult(spent)

    def checked(self, case: Case, choice: Repair | Question) -> EngineVerdict:
        """What becomes of a model's choice. It may vouch for unexplained words, but not pick the topic alone."""
        reading = self._read(case)
        if reading.is_too_long:
            return Referral(reason="unreadable")
        given = choice.params if isinstance(choice, Repair) else {}
        chosen = {name: value for name, value in given.items() if isinstance(value, str)}
        scores = self._scores(reading)
        found = self._candidate(reading, choice.runbook, scores, chosen)
        doubts = [each for each in found.weighed.doubts if each.weight > Weight.UNEXPLAINED]
        if found.score < AGREES or not _may_report(reading, self._profiles[choice.runbook]):
            doubts.append(Doubt(Weight.PLAIN, "ambiguous", "only the model finds this runbook's fault in the case"))
        if not doubts:
            return choice
        verdict = _verdict(found.doubting(*doubts))
        return verdict.model_copy(update={"params": given}) if isinstance(verdict, Offer) and given else verdict

    def reports_a_fault(self, case: Case) -> bool:
        """Whether the case reports some runbook's fault, whatever else it says."""
        reading = self._read(case)
        best = self._likeliest(reading, self._scores(reading))
        return best is not None and _is_reported(best)

    def matches(self, case: Case) -> list[Match]:
        """Every runbook, best first."""
        reading = self._read(case)
        scores = self._scores(reading)
        best = self._likeliest(reading, scores)
        found = []
        for name, score in scores.items():
            if best and name == best.runbook.name:
                found.append(_match(best))
            else:
                found.append(
                    Match(runbook=name, score=_shown(score), why=_why_not(reading, score, has_rival=bool(best)))
                )
        return found

    def learn(self, case: Case, outcome: Outcome, runbook: str | None) -> None:
        """With no `runbook`, the feedback is about the one that the case is most like."""
        reading = self._read(_as_the_fleet_left_it(case))
        scores = self._scores(reading)
        name = runbook or next((name for name, score in scores.items() if score >= LIKELY), None)
        if name is None or name not in self._profiles:
            return
        doubts = self._without_feedback(reading, name, scores).weighed.doubts
        doubted = frozenset(key for each in doubts for key in each.keys)
        # A clause that was doubted teaches only by its doubt's keys, or else it could gain credit and never lose it.
        shown = set() if outcome == "reopened" else {each.text for each in doubts}
        others = (each for each in reading.clauses if each.text not in shown)
        passed = frozenset(key for each in others for key in _passed_keys(each, self._profiles[name]))
        # An answer to a plain objection says nothing of the other words, and a "no" only of those that were shown.
        if outcome != "reopened" and any(each.weight > Weight.UNEXPLAINED for each in doubts):
            return
        wording = doubted if outcome == "declined" else doubted | passed
        self._feedback.add(case.id, Feedback(runbook=name, outcome=outcome, wording=tuple(sorted(wording))))

    def _reading(self, case: Case) -> ReadCase:
        return ReadCase(case, self._model, self._ranking)

    def _scores(self, reading: ReadCase) -> dict[str, float]:
        """Each runbook's, best first. What they leave of 1 is the chance that the case is about none of them."""
        least = max(reading.likeness.values(), default=0) - FAR_BEHIND
        close = [name for name in islice(reading.likeness, MOST_READ) if reading.likeness[name] >= least]
        odds = {name: math.exp(reading.fit(self._profiles[name])) for name in close}
        total = 1 + sum(odds.values())
        scores = {name: odds.get(name, 0) / total for name in reading.likeness}
        return dict(sorted(scores.items(), key=lambda each: -each[1]))

    def _likeliest(self, reading: ReadCase, scores: dict[str, float]) -> Candidate | None:
        name = next(iter(scores), None)
        if name is None or scores[name] < LIKELY or reading.is_too_long:
            return None
        if scores[name] < AGREES and not reading.likeness[name]:  # A guess, with no word to bear it out.
            return None
        found, profile = self._candidate(reading, name, scores), self._profiles[name]
        if _may_report(reading, profile) or (found.score >= FITS and _tells_of_a_fault(reading, profile)):
            return found
        # With no report there is nothing to offer, but the technician should still learn why.
        calling_off = [
            each for each in found.weighed.doubts if each.weight is Weight.STOP or each.reason == "withdrawn"
        ]
        return found.doubting(replace(calling_off[0], weight=Weight.STOP)) if calling_off else None

    def _in_quoted_mail(self, reading: ReadCase) -> Candidate | None:
        """A report that the requester only passes on. It is offered, unless its runbook would act on them."""
        quoted = [each.text for each in reading.parts.asides if each.kind in ("earlier_mail", "quote")]
        if not quoted:
            return None
        subject, description, *_ = reading.texts
        as_their_own = {"subject": subject, "description": "\n".join((description, *quoted))}
        passed_on = self._read(reading.case.model_copy(update=as_their_own))
        found = self._likeliest(passed_on, self._scores(passed_on))
        if found is None or not _is_reported(found) or self._profiles[found.runbook.name].acts_on_requester:
            return None
        doubt = Doubt(Weight.PLAIN, "ambiguous", "is in quoted mail", found.weighed.reports[0].text)
        return found.doubting(doubt, *found.weighed.doubts)

    def _candidate(
        self, reading: ReadCase, name: str, scores: dict[str, float], chosen: Mapping[str, str] | None = None
    ) -> Candidate:
        found, learned = self._without_feedback(reading, name, scores, chosen), self._feedback.learned()
        doubts = [each for each in found.weighed.doubts if not learned.explains(name, each.keys)]
        for clause in reading.clauses:
            if learned.warns_of(name, _passed_keys(clause, self._profiles[name])):
                doubts.append(Doubt(Weight.UNEXPLAINED, "ambiguous", "was in cases that came back", clause.text))
        return found.doubting(*doubts)

    def _without_feedback(
        self, reading: ReadCase, name: str, scores: dict[str, float], chosen: Mapping[str, str] | None = None
    ) -> Candidate:
        profile, score = self._profiles[name], scores[name]
        found = Candidate(profile.runbook, score, weigh(reading, profile, chosen))
        doubts, reports = list(found.weighed.doubts), found.weighed.reports
        if score < FITS or reading.likeness[name] < LEAST_LIKE:
            keys = keys_of("report", telling(word for each in reports[:1] for word in each.words) - profile.words)
            text = reports[0].text if reports else ""
            doubts.append(Doubt(Weight.UNEXPLAINED, "ambiguous", _FAINT, text, keys))
        if any(other != name and each >= RIVAL for other, each in scores.items()):
            doubts.append(Doubt(Weight.UNEXPLAINED, "ambiguous", _RIVALLED))
        if any(each.may_be_requester for each in reading.case.comments):
            certain = self._read(without_strangers(reading.case))
            if not weigh(certain, profile).reports:
                doubts.append(Doubt(Weight.STOP, "ambiguous", "the report may not be the requester's"))
        return found.doubting(*doubts)


def _as_the_fleet_left_it(case: Case) -> Case:
    ours = [at for at, each in enumerate(case.comments) if each.by == "fleet"]
    return case.model_copy(update={"comments": case.comments[: max(ours, default=0)]})


def _may_report(reading: ReadCase, profile: Profile) -> bool:
    """Whether some clause may report the runbook's fault, or tells of another fault of its thing."""
    for each in reading.beside(profile):
        names_it = is_on_topic(each.clause, profile) or CODE in each.clause.words
        if names_it and each.clause.chance(Role.FAULT, Role.UNABLE, Role.DIFFERENT) >= DOUBTFUL:
            return True
    return reading.chance_of_report(profile) >= SOME_REPORT


def _tells_of_a_fault(reading: ReadCase, profile: Profile) -> bool:
    """Whichever fault it is. Whether it is the runbook's is for the probe to say."""
    return any(each.chances[Role.FAULT] + each.chances[Role.DIFFERENT] >= DOUBTFUL for each in reading.beside(profile))


def _is_reported(found: Candidate) -> bool:
    return found.score >= FITS and any(each.role in (Role.FAULT, Role.UNABLE) for each in found.weighed.reports)


def _passed_keys(clause: Clause, profile: Profile) -> frozenset[str]:
    """The desk's own words in a clause: those that neither the runbook nor the language files have."""
    return keys_of("remark", frozenset(word for word in telling(clause.words) - profile.words if not is_known(word)))


def _verdict(found: Candidate) -> Repair | Question | Offer | Referral:
    name, doubt, params = found.runbook.name, found.doubt, found.weighed.params
    if doubt is None and found.weighed.missing:
        return question(found.runbook, found.weighed.missing)
    if doubt is None:
        return Repair(runbook=name, params=params, confidence=_shown(found.score))
    if doubt.weight is Weight.STOP:
        return Referral(reason=doubt.reason)
    heaviest_first = sorted(found.weighed.doubts, key=lambda each: -each.weight)
    words = " / ".join(dict.fromkeys(each.text for each in heaviest_first if each.text))
    more = [each.text or UNQUOTED for each in heaviest_first if each.reason == "asks_more"]
    return Offer(
        runbook=name,
        params=params,
        confidence=_shown(found.score),
        doubt=doubt.reason,
        unexplained=shorten(words, 300),
        asks_more=shorten(" / ".join(dict.fromkeys(more)), 300),
        is_only_faint=all(each.why in (_FAINT, _RIVALLED) for each in found.weighed.doubts),
    )


def _match(found: Candidate) -> Match:
    weighed, doubt = found.weighed, found.doubt
    reported = (f'"{each.text}" reports the fault' for each in weighed.reports[:1])
    return Match(
        runbook=found.runbook.name,
        score=_shown(found.score),
        why=str(doubt) if doubt else "; ".join((*reported, *(f"{name} is missing" for name in weighed.missing))),
        selected=doubt is None,
        params=weighed.params,
        missing=weighed.missing,
    )


def _shown(score: float) -> float:
    return round(min(score, 1), 2)


def _why_not(reading: ReadCase, score: float, *, has_rival: bool) -> str:
    if reading.is_too_long:
        return f"the case is longer than {MOST_CHARACTERS} characters"
    if score < LIKELY:
        return "the case is about something else"
    return "another runbook fits as well or better" if has_rival else "nothing reports the fault"
