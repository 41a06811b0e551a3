"""The desk writes of each ending: the fewest that the contract allows."""

from typing import Any, Protocol

from shared.run.writes import AddComment, ChangeStatus, Diagnosis, Escalate, Release, RequestApproval, Solution, Write
from workers.decisions import offers, waits
from workers.decisions.high_risk import approval_of_closing, proposed, sent
from workers.decisions.outcome import JudgedCase, Outcome

APPROVAL_NAME = "run_repair"


class Texts(Protocol):
    """The wording of a plan's writes. workers/notes/ provides it."""

    @property
    def language(self) -> str: ...
    def why(self) -> str: ...
    def marked(self) -> str: ...
    def diagnosis(self) -> dict[str, Any]: ...
    def solution(self) -> dict[str, Any]: ...
    def to_requester(self) -> str: ...
    def waiting(self) -> str: ...
    def approval(self) -> str: ...
    def wait(self) -> str: ...
    def manipulation(self) -> str: ...
    def offer(self) -> str: ...
    def answer(self) -> str: ...


def plan(found: Outcome, facts: JudgedCase, texts: Texts) -> list[Write]:
    """An answer to an offer is written down first. That note is what ends the offer, even if Redis is lost."""
    is_new_answer = facts.terms.answer is not None and offers.posted_offer(facts.case) is not None
    writes = _ending(found, facts, texts)
    return [AddComment(message=texts.answer()), *writes] if is_new_answer else writes


def _ending(found: Outcome, facts: JudgedCase, texts: Texts) -> list[Write]:
    why = texts.marked()
    diagnosis = Diagnosis(**texts.diagnosis())
    release = Release(reason=why)
    wait = ChangeStatus(to_status="waiting", reason=why)
    is_noted = bool(facts.terms.noted_wait) and facts.terms.noted_wait == waits.of_result(found.ending, facts.repair)
    message = texts.to_requester()
    public = sent(facts.case, message) if message else []
    for_approval = proposed(facts.case, texts.language, message) if message else []
    match found:
        case Outcome("resolved", "would_repair"):
            return [diagnosis]
        case Outcome("resolved"):
            solution, resolve = Solution(**texts.solution()), ChangeStatus(to_status="resolved", reason=why)
            closing = [approval_of_closing(texts.language, facts.closed, texts.why())] if facts.closed else []
            return [diagnosis, solution, *public, resolve, *for_approval, *closing, release]
        case Outcome("approval") if is_noted:
            return [release]
        case Outcome("scheduled") if not facts.case.may_wait:
            return [release] if is_noted else [diagnosis, release]
        case Outcome("scheduled" | "unclear") if not is_noted:
            return [AddComment(message=texts.wait()), wait, release]
        case Outcome("approval"):
            payload = facts.verdict.model_dump(include={"runbook", "params"})
            request = RequestApproval(name=APPROVAL_NAME, justification=texts.approval(), payload=payload)
            return [diagnosis, request, release]
        case Outcome("escalated", "manipulation"):
            return [AddComment(message=texts.manipulation()), Escalate(reason=why)]
        case Outcome("escalated", "declined"):
            # A release may leave it under the agent's name. But to escalate with no group known could move it.
            return [Escalate(reason=why, group_id=facts.case.group) if facts.case.group else release]
        case Outcome("escalated"):
            # An offer is a comment, since only its place in the thread shows which notes answer it.
            note = AddComment(message=texts.offer()) if found.is_offer else diagnosis
            escalate = Escalate(reason=why, group_id=facts.briefing.group if facts.briefing else None)
            return [note, *public, *for_approval, escalate]
        case Outcome("waiting", "advice"):
            return [diagnosis, *public, AddComment(message=texts.waiting()), wait, release]
        case Outcome("waiting", "question"):
            # Only the internal note bears the mark, by which the wait outlives Redis.
            return [*public, AddComment(message=texts.waiting()), wait, *for_approval, release]
        case _:
            return [wait, release]
