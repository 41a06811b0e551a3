"""Choosing a runbook with no model. One is chosen only if the case reports its fault and nothing objects."""

from collections.abc import Mapping
from itertools import pairwise

from judgement.engine import EngineVerdict, InvestigationResult
from judgement.mail.messages import Sorted, sort, staff_remarks, without_strangers
from judgement.offline.rules.clauses import Clause, clauses_in, tokens
from judgement.offline.rules.lexicon import Speller
from judgement.offline.rules.matching import Findings, find, why
from judgement.offline.rules.parsed_case import ParsedCase
from judgement.offline.rules.set_aside import objection
from judgement.offline.rules.statements import remarks
from judgement.offline.rules.symptoms import VAGUE, FaultProfile, union
from judgement.offline.rules.topic import Topic
from judgement.parameters import question
from judgement.screens.behalf import about, is_signed_by_another
from judgement.screens.recovery_notices import reports_recovery
from shared.case import Case
from shared.frozen_model import FrozenModel
from shared.project.runbook import Runbook
from shared.text.redaction import REDACTED_WORDS
from shared.verdict import Evidence, Question, Reason, Referral, Repair, Usage

MOST_CHARACTERS = 12_000
"""Of a requester's distinct own words. Nobody writes more than this about one plain fault."""
MARGIN = 0.1
"""How far the best runbook must score above the next that fits."""
_PHYSICAL_FAULTS = frozenset({"damaged", "quality", "jam", "low"})
"""A model cannot vouch for one of these as a way to report another fault."""
_SOMEONE_ELSES = "the fault may be someone else's, and the runbook acts on the requester"


class Match(FrozenModel):
    """How one runbook fares against a case."""

    runbook: str
    score: float
    why: str
    selected: bool = False
    params: dict[str, str] = {}
    missing: tuple[str, ...] = ()
    reported: bool = False
    """The case does report this runbook's fault, whatever else it says."""
    described: bool = False
    """It does so in more than its subject."""
    in_question: bool = False
    """The requester's words are about this runbook's thing and no other, though they may not be understood."""
    objection: Reason | None = None
    forbidden: bool = False
    """The case names nothing of the runbook's, says not to act or that all is well, or wants other work.

    No model overrules that.
    """


class OfflineEngine:
    """An `Engine` that needs no model. It also has a veto on the runbook that any other engine chooses."""

    name = "offline"

    def __init__(self, runbooks: Mapping[str, Runbook]) -> None:
        self._runbooks = runbooks
        phrases = (phrase for each in runbooks.values() for phrase in (each.title, *each.symptoms))
        self._speller = Speller(tokens(" ".join(phrases)))
        self._profiles = [FaultProfile(runbook, self._speller) for runbook in runbooks.values()]

    def check_ready(self) -> None:
        """It is always ready."""

    def can_afford(self, spent: Usage) -> bool:
        return True

    def judge(self, case: Case) -> tuple[EngineVerdict, Usage]:
        return self._select(case), Usage()

    def investigate(self, case: Case, evidence: Evidence, spent: Usage) -> InvestigationResult:
        return InvestigationResult(spent)

    def veto(self, case: Case, choice: Repair | Question) -> Reason | None:
        """Why a model's choice may not be followed. It may vouch for unexplained text, but not pick the topic alone."""
        given = choice.params if isinstance(choice, Repair) else {}
        matches = self.matches(case, {name: value for name, value in given.items() if isinstance(value, str)})
        chosen = next(each for each in matches if each.runbook == choice.runbook)
        if chosen.forbidden:
            return "asks_more"
        if any(each.reported and each.score > chosen.score + MARGIN for each in matches):
            return "ambiguous"
        return None if chosen.reported or chosen.in_question else "ambiguous"

    def matches(self, case: Case, params: dict[str, str] | None = None) -> list[Match]:
        """Every runbook, best first. `params` are the values that a model chose, if one did."""
        found = self._by_own_words(case, parts := sort(case))
        if any(each.may_be_requester for each in case.comments):
            certain = without_strangers(case)
            reported = {each.runbook for each in self._by_own_words(certain, sort(certain)) if each.reported}
            why = "the report may not be the requester's"
            found = [each if each.runbook in reported else _stopped(each, "ambiguous", why) for each in found]
        checked = [self._checked(each, case, parts, params or each.params) for each in found]
        return _without_rivals(sorted(checked, key=lambda match: (not match.selected, -match.score)))

    def _select(self, case: Case) -> Repair | Question | Referral:
        matches = self.matches(case)
        if not matches or not matches[0].selected:
            return Referral(reason=next((each.objection for each in matches if each.objection), "no_runbook"))
        best = matches[0]
        if best.missing:
            return question(self._runbooks[best.runbook], best.missing)
        return Repair(runbook=best.runbook, params=best.params, confidence=best.score)

    def _checked(self, match: Match, case: Case, parts: Sorted, params: dict[str, str]) -> Match:
        """`match`, checked against all that is not the requester's own report."""
        if not (match.reported or match.in_question):
            return match
        profile = next(each for each in self._profiles if each.runbook.name == match.runbook)
        _, description, *comments = parts.messages
        if reports_recovery(case.subject, "\n".join((case.description, *(each.text for each in comments)))):
            return _stopped(match, "ambiguous", "the case reports a recovery")
        # Where a passphrase ends is a guess, so words that followed it may have gone with it.
        if any(REDACTED_WORDS in each.text for each in parts.messages):
            return _stopped(match, "ambiguous", "words were removed as a secret")
        if description.quoted and not match.described:
            return _stopped(match, "ambiguous", "the details are in quoted mail")
        if profile.acts_on_requester and _may_be_for_somebody_else(case, parts, match):
            return _stopped(match, "ambiguous", _SOMEONE_ELSES)
        if found := objection(parts.asides, profile, self._speller, params, described=match.described):
            return _stopped(match, "asks_more" if found.firm else "ambiguous", found.why, firmly=found.firm)
        return match

    def _by_own_words(self, case: Case, parts: Sorted) -> list[Match]:
        profiles = self._profiles
        subject, description, *comments = parts.messages
        said = [subject, description, *list(dict.fromkeys(reversed(comments)))[::-1]]
        if not profiles or sum(len(message.text) for message in said) > MOST_CHARACTERS:
            reason = f"the case is longer than {MOST_CHARACTERS} characters"
            return [Match(runbook=each.runbook.name, score=0, why=reason, forbidden=True) for each in profiles]
        parsed_case = ParsedCase(said, self._profiles, self._speller)
        nouns = union(clause.nouns for clause in parsed_case.clauses())
        return [self._match(each, parsed_case, nouns, case) for each in profiles]

    def _match(self, profile: FaultProfile, parsed_case: ParsedCase, nouns: frozenset[str], case: Case) -> Match:
        name = profile.runbook.name
        if not (nouns & (profile.nouns - VAGUE | profile.chief | profile.kin) or parsed_case.terms_for(name)):
            return Match(runbook=name, score=0, why="the case is about something else", forbidden=True)
        found = find(profile, parsed_case)
        if self._staff_hold_back(case):
            found.objection, found.forbidden = (
                ("asks_more", "a technician has asked to wait, or has dealt with it"),
                True,
            )
        elif case.abridged:
            found.objection = "unreadable", "part of the case was left out for its size"
        coded = any(each.is_code for each in parsed_case.mentions(found.relevant, name))
        if not coded and not _is_on_topic(profile, found):
            score, reason = found.likeness / 4, "the case is about something else"
        elif found.gone:
            score, reason = found.likeness / 2, why(found.gone, parsed_case)
        elif not found.reports:
            reason = found.objection[1] if found.objection else "nothing reports the fault"
            return Match(
                runbook=name,
                score=round(found.likeness / 2, 2),
                why=reason,
                forbidden=found.forbidden,
                in_question=_is_in_question(profile, found, parsed_case),
            )
        else:
            exact = any(clause.faults & (profile.named - {"down"}) for clause in found.reports)
            return self._reported(
                profile, found, parsed_case, case, 0.55 + 0.2 * found.likeness + 0.12 * (coded + exact)
            )
        return Match(runbook=name, score=round(score, 2), why=reason, forbidden=found.forbidden)

    def _reported(
        self, profile: FaultProfile, found: Findings, parsed_case: ParsedCase, case: Case, score: float
    ) -> Match:
        name = profile.runbook.name
        values = {
            key: {case.requester} - {""}
            if param.bind
            else {each.value for each in parsed_case.mentions(found.relevant, name, key)}
            for key, param in profile.runbook.params.items()
        }
        in_subject = {id(clause) for sentence in parsed_case.messages[0][1] for clause in sentence}
        match = Match(
            runbook=name,
            score=round(score, 2),
            why="",
            reported=True,
            described=any(id(clause) not in in_subject for clause in found.reports),
            forbidden=found.forbidden,
        )
        if doubt := found.objection or _doubt(profile, found, parsed_case, values):
            return match.model_copy(update={"objection": doubt[0], "why": doubt[1]})
        missing = tuple(key for key, each in values.items() if not each)
        reason = "; ".join(
            (f'"{parsed_case.shown(found.reports[0])}" reports the fault', *(f"{key} is missing" for key in missing))
        )
        params = {key: value for key, each in values.items() for value in each}
        return match.model_copy(update={"selected": True, "why": reason, "params": params, "missing": missing})

    def _staff_hold_back(self, case: Case) -> bool:
        clauses = clauses_in("\n".join(dict.fromkeys(staff_remarks(case)))[-MOST_CHARACTERS:], self._speller)
        return any(
            each.forbids or "hold" in each.kinds or ("over" in each.works and not each.question) for each in clauses
        )


def _may_be_for_somebody_else(case: Case, parts: Sorted, match: Match) -> bool:
    texts = [each.text for each in parts.messages]
    signature = [each for each in parts.asides if each.kind == "signature"]
    if is_signed_by_another("\n".join(each.text for each in signature), case.requester):
        return True
    texts += [each.text for each in remarks(signature)]
    whose = about("\n".join(texts), case.requester)
    if whose == "nobody named":
        _, description, *_ = parts.messages
        return bool(description.quoted) or not match.selected
    return whose == "somebody else"


def _stopped(match: Match, reason: Reason, why: str, *, firmly: bool = True) -> Match:
    """`match`, no longer selected. An earlier objection keeps its place as the explanation."""
    explained = {"selected": False, "objection": reason, "why": why} if match.selected else {}
    return match.model_copy(update={**explained, "forbidden": match.forbidden or firmly})


def _is_in_question(profile: FaultProfile, found: Findings, parsed_case: ParsedCase) -> bool:
    """In "dejé el formulario en la IMP-0009" the printer is only a place."""
    topic = Topic(profile, parsed_case.terms_for(profile.runbook.name))
    if union(clause.faults for clause in found.relevant) & (_PHYSICAL_FAULTS - profile.faults):
        return False
    return not found.strays and any(map(topic.is_subject, found.relevant))


def _is_on_topic(profile: FaultProfile, found: Findings) -> bool:
    nouns = union(clause.nouns for clause in found.relevant)
    if profile.chief <= VAGUE:
        said = (term for clause in found.relevant for term in clause.terms if term.kind in (*VAGUE, "value"))
        return any(profile.uses(term.text) or (term.kind == "value" and nouns & VAGUE) for term in said)
    if any(each.nouns - VAGUE and each.nouns <= nouns for each in profile.symptoms):
        return True
    # Where a parameter names the target, a wrong guess costs a question. Otherwise it would cost a repair.
    return bool(profile.chief & nouns) and (profile.names_its_target or profile.chief <= nouns)


def _doubt(
    profile: FaultProfile, found: Findings, parsed_case: ParsedCase, values: dict[str, set[str]]
) -> tuple[Reason, str] | None:
    for key, each in values.items():
        if len(each) > 1 or (each and parsed_case.lists_targets):
            return "ambiguous", f"{key} could be more than one: {', '.join(sorted(each)[:5])}"
        if profile.runbook.params[key].bind and not each:
            return "ambiguous", "the desk does not say who the requester is"
    if profile.acts_on_requester and any(clause.says("someone_else") for clause in found.relevant):
        return "ambiguous", _SOMEONE_ELSES
    return None if profile.names_its_target else _doubt_without_target(profile, found)


def _doubt_without_target(profile: FaultProfile, found: Findings) -> tuple[Reason, str] | None:
    """With no parameter to show which thing is meant, the wording has to."""
    if any(clause.says("newcomer") for clause in found.relevant):
        return "ambiguous", "a newcomer may never have had access"
    vague = all(clause.faults <= {"down"} for clause in found.reports) and not profile.named & {"down", "reach"}
    if vague and found.likeness < 1:
        return "ambiguous", "the case says only that something does not work"
    main = [each for each in found.reports if not each.joint or (each.nouns & profile.chief and not each.personal)]
    if any(_is_qualified(clause, profile) for clause in main):
        return "ambiguous", "the case may be about another thing of the same kind"
    return None


def _is_qualified(clause: Clause, profile: FaultProfile) -> bool:
    """The "portal de nómina" is not the "portal de proveedores", and no parameter would show it."""
    harmless = profile.nouns | profile.kin | VAGUE | {"computer", "network", "browser", "screen"}
    nouns = [term for term in clause.terms if term.kind != "det" and term.text not in ("de", "del", "of")]
    pairs = [*pairwise(nouns), *pairwise(reversed(nouns))]
    beside = {
        other.key
        for own, other in pairs
        if own.key in profile.chief
        and (other.kind in ("word", "number", "thing", "value") or other.text in ("cliente", "customer"))
    }
    return bool((beside | {term.key for term in clause.aside if term.kind == "thing"}) - harmless)


def _without_rivals(ranked: list[Match]) -> list[Match]:
    """Leave one runbook selected at most, and none if the best two are close."""
    tied = len(ranked) > 1 and ranked[1].selected and ranked[0].score - ranked[1].score < MARGIN
    lost = {"selected": False, "why": "another runbook fits as well or better", "objection": "ambiguous"}
    return [each.model_copy(update=lost) if each.selected and (at or tied) else each for at, each in enumerate(ranked)]
