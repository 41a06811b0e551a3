"""Which ending a judged case gets, and why. This is where "resolved" is held to its proof."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from shared.case import URGENT, Case, Ending
from shared.gateway.schemas import RepairResult, Unclear
from shared.run.attempts import Terms
from shared.run.reasons import EndingReason, Impediment
from shared.run.repairs import BeforeFix
from shared.verdict import Briefing, Confirmed, Manipulation, Offer, Question, Referral, Repair, Verdict
from workers.decisions.disputes import is_disputed
from workers.decisions.thread import answers


class Outcome(NamedTuple):
    ending: Ending
    reason: EndingReason

    @property
    def needs_briefing(self) -> bool:
        return self.ending == "escalated" and self.reason != "manipulation"


@dataclass(frozen=True)
class JudgedCase:
    """All that the outcome rests on."""

    case: Case
    verdict: Verdict
    terms: Terms = field(default_factory=Terms)
    briefing: Briefing | None = None
    repair: RepairResult | None = None
    before_fix: BeforeFix | None = None
    relapsed: bool = False
    shadow: bool = False


def impediment(case: Case, terms: Terms) -> Impediment | None:
    if terms.hand_over:
        return terms.hand_over
    if case.abridged:
        return "abridged"
    # A note may say "do not restart it", and only an operator may overrule that.
    if any(each.by == "technician" and each.internal for each in case.comments[terms.waived :]):
        return "technician_note"
    return None


def may_repair(case: Case, terms: Terms) -> bool:
    """A fix is not run for a case that the fleet could not resolve afterwards."""
    return impediment(case, terms) is None and case.may_resolve


def outcome(facts: JudgedCase) -> Outcome:
    case, verdict, terms = facts.case, facts.verdict, facts.terms
    if isinstance(verdict, Manipulation):
        return Outcome("escalated", "manipulation")
    if isinstance(verdict, Referral) and not terms.hand_over:
        return _of_referral(facts, verdict)
    if reason := impediment(case, terms):
        return Outcome("escalated", reason)
    if isinstance(verdict, Offer):
        return Outcome("escalated", verdict.doubt)
    if isinstance(verdict, Question):
        return _of_question(case, terms)
    if not case.may_resolve:
        return Outcome("escalated", "may_not_resolve")
    if isinstance(verdict, Confirmed):
        return _of_confirmation(case, terms)
    return _of_repair(facts)


def _of_referral(facts: JudgedCase, verdict: Referral) -> Outcome:
    case, briefing = facts.case, facts.briefing
    has_answer = bool(briefing and briefing.advice) and verdict.reason == "no_runbook"
    has_waited = facts.terms.was_waiting or bool(facts.terms.noted_wait)
    may_wait = case.may_wait and not has_waited and case.priority < URGENT
    if has_answer and may_wait and case.public_allowed and may_repair(case, facts.terms):
        return Outcome("waiting", "advice")
    return Outcome("escalated", verdict.reason)


def _of_question(case: Case, terms: Terms) -> Outcome:
    if case.priority == URGENT:
        return Outcome("escalated", "urgent")
    if not (case.may_wait and case.may_resolve):
        return Outcome("escalated", "may_not_wait")
    if not terms.was_waiting:
        return Outcome("waiting", "question")
    # Somebody who may be the technician passing the question on is no reason to give up on the requester.
    return Outcome("escalated", "unclear_answer") if answers(case) else Outcome("waiting", "still_waiting")


def _of_confirmation(case: Case, terms: Terms) -> Outcome:
    advised = terms.was_waiting and any(each.by == "fleet" and not each.internal for each in case.comments)
    return Outcome("resolved", "confirmed") if advised and answers(case) else Outcome("escalated", "no_runbook")


def _of_repair(facts: JudgedCase) -> Outcome:
    repair = facts.repair or RepairResult(outcome="unknown")
    # A proof stands only while no probe and no person has said otherwise.
    if facts.relapsed:
        return Outcome("escalated", "relapsed")
    asks_more = isinstance(facts.verdict, Repair) and bool(facts.verdict.asks_more)
    if repair.is_proof:
        if is_disputed(facts.case, facts.before_fix):
            return Outcome("escalated", "disputed")
        return Outcome("escalated", "rest_remains") if asks_more else Outcome("resolved", "proved")
    match repair.outcome:
        case "faulty" if facts.shadow:
            return Outcome("escalated", "asks_more") if asks_more else Outcome("resolved", "would_repair")
        case "needs_approval":
            return Outcome("approval", "needs_approval")
        case "scheduled":
            return Outcome("scheduled", "scheduled")
        case "unclear":
            return _of_unclear(facts.case, repair.unclear)
        case "refused" if any(each.decision == "denied" for each in repair.approvers):
            return Outcome("escalated", "approver_denied")
        case "proved" | "faulty" | "paused":  # The word of a gateway whose steps do not bear it out.
            return Outcome("escalated", "unknown")
        case reason:
            return Outcome("escalated", reason)


def _of_unclear(case: Case, unclear: Sequence[Unclear]) -> Outcome:
    """The case waits only if a technician's pick can settle all that is unclear."""
    if any(each.param == "requester" and not each.candidates for each in unclear):
        return Outcome("escalated", "unknown_requester")
    if any(each.type == "date" for each in unclear):
        return Outcome("escalated", "unclear_date")
    if unclear and case.may_wait and case.priority < URGENT:
        return Outcome("unclear", "unclear")
    return Outcome("escalated", "unclear_now")
