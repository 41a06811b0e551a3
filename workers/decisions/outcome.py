"""Which ending a judged case gets, and why. This is where "resolved" is held to its proof."""

from typing import NamedTuple

from judgement.advice import disputes
from shared.case import URGENT, Case, Ending
from shared.gateway.schemas import RepairResult
from shared.run.record import Run
from shared.verdict import Briefing, Confirmed, Manipulation, Question, Referral, Verdict
from workers.decisions.eligibility import answers


class Outcome(NamedTuple):
    ending: Ending
    reason: str
    """A key of the wording table."""

    @property
    def needs_briefing(self) -> bool:
        return self.ending == "escalated" and self.reason != "manipulation"


def _impediment(case: Case, run: Run) -> str | None:
    if run.errand:
        return run.errand
    if case.abridged:
        return "abridged"
    # A note may say "do not restart it", and only an operator may overrule that.
    if any(each.by == "technician" and each.internal for each in case.comments[run.waived :]):
        return "technician_note"
    return None


def may_repair(case: Case, run: Run) -> bool:
    """A fix is not run for a case that the fleet could not resolve afterwards."""
    return _impediment(case, run) is None and case.may_resolve


def outcome(case: Case, run: Run, verdict: Verdict, briefing: Briefing | None = None) -> Outcome:
    if isinstance(verdict, Manipulation):
        return Outcome("escalated", "manipulation")
    if isinstance(verdict, Referral) and not run.errand:
        return _of_referral(case, run, verdict, briefing)
    if impediment := _impediment(case, run):
        return Outcome("escalated", impediment)
    if isinstance(verdict, Question):
        return _of_question(case, run)
    if not case.may_resolve:
        return Outcome("escalated", "may_not_resolve")
    if isinstance(verdict, Confirmed):
        return _of_confirmation(case, run)
    return _of_repair(case, run)


def _of_referral(case: Case, run: Run, verdict: Referral, briefing: Briefing | None) -> Outcome:
    has_answer = bool(briefing and briefing.advice) and verdict.reason == "no_runbook"
    may_wait = case.may_wait and not run.was_waiting and case.priority < URGENT
    if has_answer and may_wait and case.public_allowed and may_repair(case, run):
        return Outcome("waiting", "advice")
    return Outcome("escalated", verdict.reason)


def _of_question(case: Case, run: Run) -> Outcome:
    if case.priority == URGENT:
        return Outcome("escalated", "urgent")
    if not (case.may_wait and case.may_resolve):
        return Outcome("escalated", "may_not_wait")
    if not run.was_waiting:
        return Outcome("waiting", "question")
    # Somebody who may be the technician passing the question on is no reason to give up on the requester.
    return Outcome("escalated", "unclear_answer") if answers(case) else Outcome("waiting", "still_waiting")


def _of_confirmation(case: Case, run: Run) -> Outcome:
    advised = run.was_waiting and any(each.by == "fleet" and not each.internal for each in case.comments)
    return Outcome("resolved", "confirmed") if advised and answers(case) else Outcome("escalated", "no_runbook")


def _of_repair(case: Case, run: Run) -> Outcome:
    repair = run.repair or RepairResult(outcome="unknown")
    if repair.is_proof:
        return _of_proof(case, run)
    if run.shadow and repair.outcome == "faulty":
        return Outcome("resolved", "would_repair")
    if repair.outcome == "needs_approval":
        return Outcome("approval", "needs_approval")
    return Outcome("escalated", "unknown" if repair.outcome in ("proved", "faulty") else repair.outcome)


def _of_proof(case: Case, run: Run) -> Outcome:
    """A proof stands only while no probe and no person has said otherwise."""
    if run.relapse:
        return Outcome("escalated", "relapsed")
    if disputes(case.comments[run.comments_before_fix :]):
        return Outcome("escalated", "disputed")
    return Outcome("resolved", "proved")
