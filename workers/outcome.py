"""Which ending a judged case gets, and why. This is where "resolved" is held to its proof."""

from typing import NamedTuple

from shared.case import URGENT, Case, Ending
from shared.repair import RepairResult
from shared.run import Run
from shared.verdict import Briefing, Confirmed, Manipulation, Question, Referral, Verdict
from workers.triage import answers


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
    return _impediment(case, run) is None


def is_proof(repair: RepairResult) -> bool:
    """A probe saw the fault, a fix ran, the last probe saw it gone, and a journal holds it all."""
    story = [step.saw if step.role == "probe" else "fixed" if step.ok else "failed" for step in repair.steps]
    if repair.outcome != "proved" or repair.audit is None or "fixed" not in story:
        return False
    return "faulty" in story[: story.index("fixed")] and story[-1] == "healthy"


def outcome(case: Case, run: Run, verdict: Verdict, briefing: Briefing | None = None) -> Outcome:
    advised = any(each.by == "fleet" and not each.internal for each in case.comments) and run.was_waiting
    if isinstance(verdict, Manipulation):
        return Outcome("escalated", "manipulation")
    if isinstance(verdict, Referral) and not run.errand:
        may_advise = case.public_allowed and not run.was_waiting and case.priority < URGENT and may_repair(case, run)
        if briefing and briefing.advice and verdict.reason == "no_runbook" and may_advise:
            return Outcome("waiting", "advice")
        return Outcome("escalated", verdict.reason)
    if impediment := _impediment(case, run):
        return Outcome("escalated", impediment)
    if isinstance(verdict, Confirmed):
        return Outcome("resolved", "confirmed") if advised and answers(case) else Outcome("escalated", "no_runbook")
    if isinstance(verdict, Question):
        if case.priority == URGENT:
            return Outcome("escalated", "urgent")
        if not run.was_waiting:
            return Outcome("waiting", "question")
        # Somebody who may be the technician passing the question on is no reason to give up on the requester.
        spoke = any(each.by == "requester" for each in answers(case))
        return Outcome("escalated", "unclear_answer") if spoke else Outcome("waiting", "still_waiting")
    return _after(run.repair or RepairResult(outcome="unknown"), shadow=run.shadow)


def _after(repair: RepairResult, *, shadow: bool) -> Outcome:
    if is_proof(repair):
        return Outcome("resolved", "proved")
    if shadow and repair.outcome == "faulty":
        return Outcome("resolved", "would_repair")
    if repair.outcome == "needs_approval":
        return Outcome("approval", "needs_approval")
    return Outcome("escalated", "unknown" if repair.outcome in ("proved", "faulty") else repair.outcome)
