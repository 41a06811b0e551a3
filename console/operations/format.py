"""Words that the terminal and the web console share."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from itertools import groupby

from console.operations.request_format import REQUEST_OUTCOMES
from shared.gateway.schemas import RepairOutcome, RepairResult, ToolRun
from shared.run.record import Run
from shared.run.writes import WireWrite, Write
from shared.verdict import REFERRAL_PHRASES, Confirmed, Manipulation, Question, Referral, Repair, Verdict

ENDINGS = {
    "resolved": "Resolved",
    "escalated": "Handed over",
    "waiting": "Question asked",
    "approval": "Approval asked",
    "scheduled": "Scheduled",
    "unclear": "Name to pick",
    "released": "Left to a person",
    "retry": "To be tried again",
}
REPAIR_OUTCOMES: dict[RepairOutcome, str] = {
    "proved": "The probe saw the fault, the fix ran, and the probe then saw it gone.",
    "faulty": "The probe saw the fault. No fix was run.",
    "healthy": "The probe found no fault, so no fix was run.",
    "inconclusive": "The probe could not tell whether the fault is there, so no fix was run.",
    "failed": "The fix was tried, and the fault is not proved gone.",
    "cooling": "The fault is there, but this target was repaired too recently to try again.",
    "recurring": "The fault keeps coming back on this target, so it was not repaired again.",
    "unknown": "A fix of this target started, and nobody knows how it ended.",
    "needs_approval": "The fault is there, and the fix needs approval.",
    "refused": "The gateway refused the repair.",
    "paused": "The fleet was paused, so no fix was run.",
    "scheduled": "The request is approved, and waits for its day.",
    "unclear": "Some words of the request name no one entry of the directory, so nobody was asked.",
    "partial": "Part of the request is done and proved, and the rest is not.",
}
VERBS = {
    "requeue": "re-queued",
    "wake": "woke",
    "approve": "approved",
    "deny": "denied",
    "pick": "picked a name for",
    "forget": "forgot a picked group in",
    "pause": "paused",
    "resume": "resumed",
    "clear_traits": "cleared the desk's traits in",
}


def command(tool: str, args: Mapping[str, object]) -> str:
    return " ".join([tool, *(f"{name}={value!r}" for name, value in args.items())])


def decision(verdict: Verdict | None) -> str:
    match verdict:
        case Repair():
            fits = f"Runbook {command(verdict.runbook, verdict.params)} fits (confidence {verdict.confidence:.2f})."
            return f"{fits} The case also asks: {verdict.asks_more}" if verdict.asks_more else fits
        case Question():
            return f"Runbook {verdict.runbook} fits, but a parameter is missing: {verdict.text}"
        case Confirmed():
            return f"The requester says that the advice worked: {verdict.quote}"
        case Manipulation():
            return f"The {verdict.where} tries to give the agent orders."
        case Referral():
            return f"For a person: {REFERRAL_PHRASES[verdict.reason]}."
    return "Not judged."


def repair_summary(repair: RepairResult) -> str:
    """How a repair ended, with the gateway's own detail if it gave one."""
    outcomes = REPAIR_OUTCOMES | REQUEST_OUTCOMES if repair.parts else REPAIR_OUTCOMES
    summary = outcomes[repair.outcome]
    if not repair.detail:
        return summary
    return f"{summary} {as_sentence(repair.detail[0].upper() + repair.detail[1:])}"


def proof_withdrawn(run: Run) -> str:
    """Why a repair that was proved did not resolve its case. Empty for any other run."""
    if run.relapse:
        return "The proof did not hold: a later probe no longer saw the target healthy."
    if run.repair and run.repair.is_proof and run.ending == "escalated":
        what = "change" if run.repair.parts else "repair"
        return f"The {what} was proved, but the case needs a person all the same, so it was not resolved."
    return ""


def approval_reason(runs: Sequence[Run]) -> str:
    """Why the latest request for approval was made, if not by the project's own policy. `runs` is newest first."""
    repair = next((run.repair for run in runs if run.ending == "approval"), None)
    if repair is None or repair.outcome != "needs_approval" or repair.parts or not repair.detail:
        return ""
    return f"It needs approval because {as_sentence(repair.detail)}"


def without_repeats(steps: Iterable[ToolRun]) -> list[tuple[ToolRun, int]]:
    """Each step with how many times in a row it gave the same result, as the probes that watch a fix do."""
    groups = (list(alike) for _, alike in groupby(steps, key=lambda step: step.model_dump(exclude={"at"})))
    return [(alike[0], len(alike)) for alike in groups]


def step_label(step: ToolRun, *, is_request: bool = False) -> str:
    """As `step_result`, but what a request's probe finds is no fault."""
    if is_request and step.saw:
        return "not yet so" if step.saw == "faulty" else "as asked"
    return step_result(step)


def step_result(step: ToolRun) -> str:
    """What a probe saw, or how a fix went, in one word."""
    if step.saw:
        return step.saw
    if not step.ok:
        return "failed"
    return "done" if step.role == "fix" else "unclear"


def ending(run: Run) -> str:
    if not run.ended or not run.ending:
        return f"In hand ({run.stage})"
    return f"{ENDINGS[run.ending]} (shadow)" if run.shadow else ENDINGS[run.ending]


def cost(run: Run) -> str:
    usage = run.usage
    tokens = f"{usage.input_tokens:,} tokens in, {usage.cached_tokens:,} cached, {usage.output_tokens:,} out"
    spent = f"{plural(usage.calls, 'model call')} ({tokens}), ${usage.usd:.4f}" if usage.calls else "no model call"
    return f"{plural(run.requests, 'desk request')}, {spent}"


def span(seconds: float) -> str:
    """A duration in the largest unit of which it has at least two."""
    for unit, size in (("d", 86_400), ("h", 3_600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{max(seconds, 0):.0f} s"


def moment(seconds: float, form: str = "%Y-%m-%d %H:%M:%S UTC") -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime(form)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def as_sentence(message: object) -> str:
    """A message, or an error's, with exactly one full stop."""
    return str(message).rstrip(".") + "."


def fields_of(write: Write | WireWrite) -> dict[str, str]:
    """What a request said, without what identifies it."""
    said = {name: value for name, value in write.fields.items() if value not in (None, "", [])}
    said = {name: value for name, value in said.items() if name not in ("agent_id", "request_id")}
    return {name: "\n".join(map(str, value)) if isinstance(value, list) else str(value) for name, value in said.items()}
