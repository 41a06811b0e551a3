"""Which ending a judged case gets, and why. This is where "resolved" is held to its proof."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, get_args

from shared.case import URGENT, Case, Ending
from shared.gateway.schemas import RepairResult, Unclear
from shared.project.runbook import Runbook
from shared.run.attempts import Terms
from shared.run.offers import Caution, Doubt
from shared.run.reasons import EndingReason, Impediment
from shared.run.repairs import BeforeFix
from shared.verdict import Briefing, Confirmed, Manipulation, Offer, Question, Referral, Repair, Verdict
from workers.decisions.disputes import is_disputed
from workers.decisions.offers import leaves_open
from workers.decisions.thread import answers, says_run
from workers.incidents.decisions import can_wait, shows_repair


class Outcome(NamedTuple):
    ending: Ending
    reason: EndingReason

    @property
    def needs_briefing(self) -> bool:
        return self.ending == "escalated" and self.reason not in ("manipulation", "declined")

    @property
    def is_offer(self) -> bool:
        return self.reason in ("offered", "unprobed")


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
    runbook: Runbook | None = None
    """The one that the verdict names."""
    probe: RepairResult | None = None
    """What its probe saw, where the fix was not asked for. None if the gateway could not say."""
    now: float = 0
    closed: str = ""
    """The desk's name for that state, if the fleet is to ask for the closing of what it resolves."""


def impediment(case: Case, terms: Terms) -> Impediment | None:
    if terms.hand_over:
        return terms.hand_over
    if case.abridged:
        return "abridged"
    if terms.offer_lapsed:
        return "offer_lapsed"
    # A note may say "do not restart it", and only a person may overrule that.
    notes = (each for each in case.comments[terms.waived :] if each.by == "technician" and each.internal)
    return None if all(map(says_run, notes)) else "technician_note"


def doubt_of(verdict: Repair | Offer, terms: Terms) -> Doubt:
    """Why the fix is offered, and not run."""
    if terms.offer_lapsed:
        return "offer_lapsed"
    return verdict.doubt if isinstance(verdict, Offer) else "technician_note"


def may_repair(case: Case, terms: Terms) -> bool:
    """A fix is not run for a case that the fleet could not resolve afterwards."""
    return impediment(case, terms) is None and case.may_resolve


def acts(facts: JudgedCase) -> bool:
    """Whether the gateway is asked for the fix."""
    has_fix = facts.runbook is None or bool(facts.runbook.fix)
    is_declined = facts.terms.answer is not None and facts.terms.answer.choice == "decline"
    return isinstance(facts.verdict, Repair) and has_fix and not is_declined and may_repair(facts.case, facts.terms)


def only_probes(facts: JudgedCase) -> bool:
    """Whether the gateway is asked for the probe alone, so that no note names a runbook on a guess."""
    verdict, runbook = facts.verdict, facts.runbook
    if not isinstance(verdict, Repair | Offer) or runbook is None or not runbook.takes(verdict.params):
        return False
    # After a fix, or a wait that failed, the probe has had its say.
    is_open_question = facts.before_fix is None and facts.terms.hand_over in (None, "reopened")
    return is_open_question and facts.terms.answer is None and not acts(facts)


def joins_repair(facts: JudgedCase) -> Repair | None:
    """The repair that an offer turns out to be: its only doubt was which fault is meant, and that outage is proved."""
    verdict, probe = facts.verdict, facts.probe
    if not (isinstance(verdict, Offer) and verdict.is_only_faint and probe and probe.is_proof):
        return None
    return verdict.as_repair() if may_repair(facts.case, facts.terms) else None


def outcome(facts: JudgedCase) -> Outcome:
    case, verdict, terms = facts.case, facts.verdict, facts.terms
    if terms.answer and terms.answer.choice == "decline":
        return Outcome("escalated", "declined")
    if isinstance(verdict, Manipulation):
        return Outcome("escalated", "manipulation")
    if isinstance(verdict, Referral) and not terms.hand_over:
        return _of_referral(facts, verdict)
    reason = impediment(case, terms)
    if facts.probe and not acts(facts) and shows_repair(facts.probe):
        return Outcome("escalated", "repaired_already")
    if only_probes(facts) and case.may_resolve and reason in (None, *get_args(Caution)):
        return Outcome("escalated", _of_probe(facts))
    if reason:
        return Outcome("escalated", reason)
    if isinstance(verdict, Offer) and case.may_resolve:
        return Outcome("escalated", _of_unprobed_offer(facts, verdict))
    if isinstance(verdict, Question):
        return _of_question(case, terms, facts.now)
    if not case.may_resolve:
        return Outcome("escalated", "may_not_resolve")
    if isinstance(verdict, Confirmed):
        return _of_confirmation(case, terms)
    return _of_repair(facts)


def _of_probe(facts: JudgedCase) -> EndingReason:
    probe, has_fix = facts.probe, bool(facts.runbook and facts.runbook.fix)
    if probe is None:
        return "unprobed" if has_fix else "gateway_down"
    match probe.outcome:
        case "faulty":
            return "offered" if has_fix else "no_fix"
        case "unclear":
            found = _of_unclear(facts, probe.unclear)
            return "offered" if found.ending == "unclear" else found.reason
        case "healthy" | "refused":
            return probe.outcome
        case _:
            return "inconclusive"


def _of_unprobed_offer(facts: JudgedCase, verdict: Offer) -> EndingReason:
    if facts.before_fix and facts.repair and facts.repair.is_proof:
        return "disputed"
    return "incomplete" if facts.runbook and not facts.runbook.takes(verdict.params) else verdict.doubt


def _of_referral(facts: JudgedCase, verdict: Referral) -> Outcome:
    case, briefing = facts.case, facts.briefing
    has_answer = bool(briefing and briefing.advice) and verdict.reason == "no_runbook"
    has_waited = facts.terms.was_waiting or bool(facts.terms.noted_wait)
    may_wait = case.may_wait and not has_waited and case.priority < URGENT and case.sla_allows_wait(facts.now)
    if has_answer and may_wait and case.public_allowed and may_repair(case, facts.terms):
        return Outcome("waiting", "advice")
    return Outcome("escalated", verdict.reason)


def _of_question(case: Case, terms: Terms, now: float) -> Outcome:
    if case.priority == URGENT:
        return Outcome("escalated", "urgent")
    if not (case.may_wait and case.may_resolve):
        return Outcome("escalated", "may_not_wait")
    if not case.sla_allows_wait(now):
        return Outcome("escalated", "sla_near")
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
        if facts.terms.answer and leaves_open(facts.case, facts.terms.answer):
            return Outcome("escalated", "left_open")
        return Outcome("escalated", "rest_remains") if asks_more else Outcome("resolved", "proved")
    match repair.outcome:
        case "faulty" if facts.shadow:
            return Outcome("escalated", "asks_more") if asks_more else Outcome("resolved", "would_repair")
        case "needs_approval":
            return Outcome("approval", "needs_approval")
        case "scheduled" if repair.held:
            may_wait = can_wait(facts.case, repair.held, facts.now)
            return Outcome("scheduled", "held") if may_wait else Outcome("escalated", "held_too_long")
        case "healthy" if shows_repair(repair):
            return Outcome("escalated", "repaired_already")
        case "scheduled":
            return Outcome("scheduled", "scheduled")
        case "unclear":
            return _of_unclear(facts, repair.unclear)
        case "refused" if any(each.decision == "denied" for each in repair.approvers):
            return Outcome("escalated", "approver_denied")
        case "proved" | "faulty" | "paused":  # The word of a gateway whose steps do not bear it out.
            return Outcome("escalated", "unknown")
        case reason:
            return Outcome("escalated", reason)


def _of_unclear(facts: JudgedCase, unclear: Sequence[Unclear]) -> Outcome:
    """The case waits only if a technician's pick can settle all that is unclear."""
    if any(each.param == "requester" and not each.candidates for each in unclear):
        return Outcome("escalated", "unknown_requester")
    if any(each.type == "date" for each in unclear):
        return Outcome("escalated", "unclear_date")
    case = facts.case
    if unclear and case.may_wait and case.priority < URGENT and case.sla_allows_wait(facts.now):
        return Outcome("unclear", "unclear")
    return Outcome("escalated", "unclear_now")
