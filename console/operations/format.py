"""Words that the terminal and the web console share."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from itertools import groupby

from console.words import ENGLISH, Words
from shared.gateway.schemas import RepairResult, ScheduledCase, ToolRun
from shared.run.record import Run
from shared.run.writes import WireWrite, Write
from shared.verdict import Confirmed, Manipulation, Offer, Question, Referral, Repair, Verdict

ENDINGS = ENGLISH.table("ending")
VERBS = ENGLISH.table("verb")


def command(tool: str, args: Mapping[str, object]) -> str:
    return " ".join([tool, *(f"{name}={value!r}" for name, value in args.items())])


def decision(verdict: Verdict | None, say: Words = ENGLISH) -> str:
    match verdict:
        case Repair():
            call = _runbook_call(verdict)
            fits = say("verdict.repair", call=call, confidence=say.number(verdict.confidence, 2))
            return f"{fits} {say('verdict.asks_more', words=verdict.asks_more)}" if verdict.asks_more else fits
        case Offer():
            call = _runbook_call(verdict)
            return say("verdict.offer", call=call, doubt=say(f"doubt.{verdict.doubt}"))
        case Question():
            return say("verdict.question", runbook=verdict.runbook, question=verdict.text)
        case Confirmed():
            return say("verdict.confirmed", quote=verdict.quote)
        case Manipulation():
            return say("verdict.manipulation", place=say(f"place.{verdict.where}"))
        case Referral():
            return say("verdict.referral", doubt=say(f"doubt.{verdict.reason}"))
    return say("verdict.none")


def _runbook_call(verdict: Repair | Offer) -> str:
    params = {name: value if isinstance(value, str) else ", ".join(value) for name, value in verdict.params.items()}
    return command(verdict.runbook, params)


def repair_summary(repair: RepairResult, say: Words = ENGLISH) -> str:
    """How a repair ended, with the gateway's own detail if it gave one."""
    is_reworded = bool(repair.parts) and say.has(f"request.{repair.outcome}")
    summary = say(f"request.{repair.outcome}" if is_reworded else f"repair.{repair.outcome}")
    if not repair.detail:
        return summary
    return f"{summary} {as_cause(say.reason(repair.detail))}"


def proof_withdrawn(run: Run, say: Words = ENGLISH) -> str:
    """Why a repair that was proved did not resolve its case. Empty for any other run."""
    if run.relapse:
        return say("run.relapsed")
    if run.repair and run.repair.is_proof and run.ending == "escalated":
        return say("run.change_not_enough" if run.repair.parts else "run.repair_not_enough")
    return ""


def approval_reason(runs: Sequence[Run], say: Words = ENGLISH) -> str:
    """Why the latest request for approval was made, if not by the project's own policy. `runs` is newest first."""
    repair = next((run.repair for run in runs if run.ending == "approval"), None)
    if repair is None or repair.outcome != "needs_approval" or repair.parts or not repair.detail:
        return ""
    return say("run.approval_reason", cause=as_sentence(say.reason(repair.detail)))


def scheduled(waiting: ScheduledCase | None, say: Words = ENGLISH) -> str:
    """What a scheduled case waits for, as far as the gateway has said."""
    if not waiting:
        return say("where.scheduled")
    if not (held := waiting.held):
        return say("where.day", day=say.day(waiting.day))
    until = say.moment(held.until, "zoned")
    if held.hold:
        return say("where.held", until=until, by=held.hold.by, reason=held.hold.reason)
    return say("where.hours", until=until)


def without_repeats(steps: Iterable[ToolRun]) -> list[tuple[ToolRun, int]]:
    """Each step with how many times in a row it gave the same result, as the probes that watch a fix do."""
    groups = (list(alike) for _, alike in groupby(steps, key=lambda step: step.model_dump(exclude={"at"})))
    return [(alike[0], len(alike)) for alike in groups]


def step_label(step: ToolRun, say: Words = ENGLISH, *, is_request: bool = False) -> str:
    """As `step_result`, but what a request's probe finds is no fault."""
    if is_request and step.saw:
        return say("step.not_yet" if step.saw == "faulty" else "step.as_asked")
    return say(f"step.{step_result(step)}")


def step_result(step: ToolRun) -> str:
    """What a probe saw, or how a fix went, in one word."""
    if step.saw:
        return step.saw
    if not step.ok:
        return "failed"
    return "done" if step.role == "fix" else "unclear"


def ending(run: Run, say: Words = ENGLISH) -> str:
    if not run.ended or not run.ending:
        return say("run.in_hand", stage=say.reason(run.stage))
    words = say(f"ending.{run.ending}")
    return say("run.shadow", ending=words) if run.shadow else words


def cost(run: Run, say: Words = ENGLISH) -> str:
    usage = run.usage
    tokens = say("run.tokens", given=usage.input_tokens, cached=usage.cached_tokens, written=usage.output_tokens)
    calls = say("run.calls", count=usage.calls, tokens=tokens, usd=say.number(usage.usd, 4))
    return f"{say('run.requests', count=run.requests)}, {calls if usage.calls else say('run.no_model')}"


def span(seconds: float) -> str:
    return ENGLISH.span(seconds)


def moment(seconds: float, form: str = "%Y-%m-%d %H:%M:%S UTC") -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime(form)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def as_sentence(message: object) -> str:
    """A message, or an error's, with exactly one full stop."""
    return str(message).rstrip(".") + "."


def as_cause(message: str) -> str:
    """A message that stands alone, so with a capital too."""
    return as_sentence(message[:1].upper() + message[1:])


def fields_of(write: Write | WireWrite) -> dict[str, str]:
    """What a request said, without what identifies it."""
    said = {name: value for name, value in write.fields.items() if value not in (None, "", [])}
    said = {name: value for name, value in said.items() if name not in ("agent_id", "request_id")}
    return {name: "\n".join(map(str, value)) if isinstance(value, list) else str(value) for name, value in said.items()}
