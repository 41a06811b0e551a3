"""Words that the terminal and the web console share."""

from datetime import UTC, datetime

from shared.run.record import Run, Write
from shared.verdict import Confirmed, Manipulation, Question, Referral, Repair, Verdict

ENDINGS = {
    "resolved": "Resolved",
    "escalated": "Handed over",
    "waiting": "Question asked",
    "approval": "Approval asked",
    "released": "Left to a person",
    "retry": "To be tried again",
}
REFERRALS = {
    "no_runbook": "no runbook fits",
    "asks_more": "it asks for more than the runbook does",
    "ambiguous": "it can be read in more than one way",
    "unreadable": "it could not be judged",
    "security": "it concerns security",
    "danger": "it reports a danger",
    "wants_person": "the requester wants a person",
}
VERBS = {
    "requeue": "re-queued",
    "wake": "woke",
    "approve": "approved",
    "deny": "denied",
    "pause": "paused",
    "resume": "resumed",
    "clear_traits": "cleared the desk's traits in",
}


def command(tool: str, args: dict[str, str]) -> str:
    return " ".join([tool, *(f"{name}={value!r}" for name, value in args.items())])


def decision(verdict: Verdict | None) -> str:
    match verdict:
        case Repair():
            return f"Runbook {command(verdict.runbook, verdict.params)} fits (confidence {verdict.confidence:.2f})."
        case Question():
            return f"Runbook {verdict.runbook} fits, but a parameter is missing: {verdict.text}"
        case Confirmed():
            return f"The requester says that the advice worked: {verdict.quote}"
        case Manipulation():
            return f"The {verdict.where} tries to give the agent orders."
        case Referral():
            return f"For a person: {REFERRALS.get(verdict.reason, verdict.reason)}."
    return "Not judged."


def cost(run: Run) -> str:
    usage = run.usage
    tokens = f"{usage.input_tokens:,} tokens in, {usage.cached_tokens:,} cached, {usage.output_tokens:,} out"
    spent = f"{plural(usage.calls, 'model call')} ({tokens}), ${usage.usd:.4f}" if usage.calls else "no model call"
    return f"{plural(run.requests, 'desk request')}, {spent}"


def span(seconds: float) -> str:
    for unit, size, least in (("d", 86_400, 2), ("h", 3_600, 2), ("min", 60, 2)):
        if seconds >= size * least:
            return f"{seconds / size:.0f} {unit}"
    return f"{max(seconds, 0):.0f} s"


def moment(seconds: float, form: str = "%Y-%m-%d %H:%M:%S UTC") -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime(form)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def as_sentence(error: Exception) -> str:
    """An error's message as the end of a sentence."""
    return str(error).rstrip(".") + "."


def fields_of(write: Write) -> dict[str, str]:
    """What a request said, without what identifies it."""
    said = {name: value for name, value in write.fields.items() if value not in (None, "", [])}
    said = {name: value for name, value in said.items() if name not in ("agent_id", "request_id")}
    return {name: "\n".join(map(str, value)) if isinstance(value, list) else str(value) for name, value in said.items()}
