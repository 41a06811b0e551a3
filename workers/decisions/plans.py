"""The desk writes of each ending: the fewest that the contract allows."""

from typing import Any

from shared.case import State
from shared.run.record import Run, Write
from workers.decisions.outcome import Outcome
from workers.notes.render import Notes

APPROVAL_NAME = "run_repair"


def release(reason: str) -> Write:
    return Write(operation="release", fields={"reason": reason})


def escalate(reason: str, group: int | None = None) -> Write:
    """Without a group, or if the desk refuses it: the case's present group, and then the fallback."""
    return Write(operation="escalate", fields={"reason": reason, "group_id": group})


def status(state: State, reason: str) -> Write:
    return Write(operation="changeStatus", fields={"to_status": state, "reason": reason})


def approval(name: str, justification: str, payload: dict[str, Any]) -> Write:
    fields = {"operation": name, "justification": justification, "payload": payload}
    return Write(operation="requestApproval", fields=fields)


def comment(message: str, *, public: bool = False) -> Write:
    return Write(operation="comment", fields={"type": "public" if public else "internal", "message": message})


def plan(found: Outcome, notes: Notes, run: Run) -> list[Write]:
    why = notes.marked()
    diagnosis = Write(operation="diagnosis", fields=notes.diagnosis())
    if found.reason == "would_repair":
        return [diagnosis]
    if found.ending == "resolved":
        return [diagnosis, Write(operation="solution", fields=notes.solution()), status("resolved", why), release(why)]
    if found.ending == "approval":
        payload = run.verdict.model_dump(include={"runbook", "params"}) if run.verdict else {}
        return [diagnosis, approval(APPROVAL_NAME, notes.approval(), payload), release(why)]
    if found.reason == "manipulation":
        return [comment(notes.manipulation()), escalate(why)]
    if found.ending == "escalated":
        return [diagnosis, escalate(why, run.briefing.group if run.briefing else None)]
    wait = [status("waiting", why), release(why)]
    if found.reason == "advice":
        return [diagnosis, comment(notes.advice(), public=True), *wait]
    if found.reason == "question":
        return [comment(notes.question(), public=notes.case.public_allowed), *wait]
    return wait
