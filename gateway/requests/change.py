"""Making one fix and proving it, for a part of a request or for the taking back of access.

A directory's fix can be repeated safely and its probe shows whether it was made, so it is never of unknown outcome.
Its row in the ledger says `sent` until an answer comes, and whoever finds that row lets the probe settle it.
"""

from collections.abc import Callable
from functools import partial

from gateway.canonical import timestamp
from gateway.invocations.invocation import Effects
from gateway.repairs.job import RepairJob
from gateway.repairs.steps.fix import BegunFix
from gateway.repairs.steps.probe import probe_once
from gateway.repairs.steps.prove import disproof
from shared.errors import UnavailableError
from shared.gateway.schemas import ApproverAnswer, RepairOutcome, RepairResult, ToolRun

NO_ANSWER = "no answer was recorded, so the probe settles whether the change was made"


def is_settled_by_probe(job: RepairJob) -> bool:
    return len(job.fixes) == 1 and job.fixes[0].manifest.settled_by_probe


def record_of(
    job: RepairJob, approvers: tuple[ApproverAnswer, ...], outcome: RepairOutcome, detail: str = ""
) -> RepairResult:
    """The fix as the ledger keeps it."""
    return job.fix_result(outcome, detail).model_copy(update={"approvers": approvers})


def begin(job: RepairJob, approval: str | None, approvers: tuple[ApproverAnswer, ...]) -> BegunFix:
    """Puts the fix in the ledger. Call it in a transaction with whatever else must be kept before it starts."""
    ledger = job.services.ledger
    job.invocation.journal.write("FixApproved", approval=approval, approvers=[each.model_dump() for each in approvers])
    grants = [job.gate.grant(fix, f"fix-{n}", approval=approval) for n, fix in enumerate(job.fixes, 1)]
    so_far = record_of(job, approvers, "unknown")
    attempt = ledger.begin(job.key, job.request, job.target, job.fixes, so_far, approved=bool(approval))
    if is_settled_by_probe(job):
        sent = so_far.model_copy(update={"steps": (*so_far.steps, _unanswered(job))})
        ledger.note_sent(attempt, job.target, sent)
    return BegunFix(attempt, grants)


async def send(
    job: RepairJob, begun: BegunFix, approvers: tuple[ApproverAnswer, ...], last_check: Callable[[], None]
) -> RepairResult | None:
    """Runs a fix that the probe settles. None means that the proof is next."""
    invocation, ledger = job.invocation, job.services.ledger
    effects_before, invocation.effects = invocation.effects, Effects.NONE
    try:
        result = await job.gate.dispatch(begun.grants[0], last_check=last_check)
    except UnavailableError:
        if invocation.effects is Effects.NONE:
            ledger.forget(begun.attempt)
        raise
    finally:
        invocation.effects = effects_before  # The ledger answers for the fix, so this key may be asked again.
    if result.unavailable:
        ledger.forget(begun.attempt)
        raise UnavailableError(result.problem)
    if result.cut_short:
        job.tool_runs.append(_unanswered(job))
        return None
    job.note(job.fixes[0], result)
    await invocation.journal.sync()
    if result.ok:
        ledger.note_fixed(begun.attempt, job.target, record_of(job, approvers, "unknown"))
        return None
    failure = record_of(job, approvers, "failed", f"{job.fixes[0].name}: {result.problem}")
    job.end_attempt(begun.attempt, failure)
    return failure


async def watch(job: RepairJob, attempt: int) -> str | None:
    """Why the fix is not proved, or None if it is. Raises UnavailableError if it was lost, and must be sent again."""
    async with job.services.toolbox.executors.slots:
        why_not = await disproof(partial(probe_once, job), job.runbook.probe, job.request.language)
    await job.invocation.journal.sync()
    if job.services.ledger.is_sent(attempt) and all(each.saw == "faulty" for each in job.tool_runs if each.saw):
        job.services.ledger.forget(attempt)
        raise UnavailableError("the directory did not answer a change, and has not made it")
    return why_not


def _unanswered(job: RepairJob) -> ToolRun:
    fix = job.fixes[0]
    return ToolRun(role="fix", tool=fix.name, args=fix.shown_args, ok=True, output=NO_ANSWER, at=timestamp())
