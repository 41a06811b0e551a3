"""Step 4: put the fix in the ledger, and then run its calls in order."""

from contextlib import suppress
from functools import partial
from typing import NamedTuple

from gateway.errors import StorageDownError
from gateway.gate import Grant
from gateway.invocations.invocation import Effects
from gateway.repairs.clearances import check_fresh
from gateway.repairs.job import RepairJob
from gateway.repairs.steps.probe import probe_once
from shared.errors import UnavailableError
from shared.gateway.schemas import Clearance, RepairResult


class BegunFix(NamedTuple):
    attempt: int
    """Its row in the ledger."""
    grants: list[Grant]


def begin(job: RepairJob) -> BegunFix:
    """Spends the case's approval and override, and puts the fix in the ledger."""
    services, approval = job.services, job.approval()
    with services.db.transaction():
        used = approval.id if approval and services.approvals.use(approval.id) else None
        job.approval_id = used
        job.end_consents()
        grants = [job.gate.grant(fix, f"fix-{n}", approval=used) for n, fix in enumerate(job.fixes, 1)]
        so_far = job.fix_result("unknown")
        attempt = services.ledger.begin(job.key, job.request, job.target, job.fixes, so_far, approved=bool(used))
        if job.alert:
            services.cases.note_recorded(job.request.case, job.key)  # It has no case to be written on.
    return BegunFix(attempt, grants)


async def run(job: RepairJob, begun: BegunFix, clearance: Clearance) -> RepairResult | None:
    """Runs the fix. None means that every call succeeded, and that the proof is next."""
    invocation = job.invocation
    try:
        failure = await _run_calls(job, begun, clearance)
        # Other cases will rest on this record, so it is on the disk before the ledger points to it.
        await invocation.journal.sync()
    except BaseException:
        _note_interrupted(job, begun.attempt)
        raise
    invocation.effects = Effects.IN_DOUBT  # Until the ledger says how the fix ended.
    if failure:
        job.end_attempt(begun.attempt, failure)
        if failure.outcome != "unknown":
            invocation.effects = Effects.KNOWN
        return failure
    job.services.ledger.note_fixed(begun.attempt, job.target, job.fix_result("unknown"))
    # The ledger answers for the fix from here on, so this key may be asked again if the proof is cut short.
    invocation.effects = Effects.NONE
    return None


async def _run_calls(job: RepairJob, begun: BegunFix, clearance: Clearance) -> RepairResult | None:
    for grant in begun.grants:
        is_first = grant is begun.grants[0]
        # Only the first call is held to the clearance: a fix that has begun is finished.
        last_check = partial(check_fresh, clearance) if is_first else lambda: None
        result = await job.gate.dispatch(grant, last_check=last_check)
        if is_first and result.unavailable:
            job.invocation.effects = Effects.NONE
            raise UnavailableError(result.problem)
        job.note(grant.call, result)
        if result.ok:
            continue
        problem = f"{grant.call.name}: {result.problem}"
        if result.cut_short:
            return job.fix_result("unknown", problem)
        if is_first and not result.ran:
            job.services.ledger.note_not_run(begun.attempt)
        await probe_once(job)
        return job.fix_result("failed", problem)
    return None


def _note_interrupted(job: RepairJob, attempt: int) -> None:
    invocation, ledger = job.invocation, job.services.ledger
    interrupted = job.fix_result("unknown", "the repair was interrupted")
    invocation.report["repair"] = interrupted.model_dump()
    with suppress(StorageDownError):
        if invocation.effects is Effects.NONE:
            ledger.forget(attempt)
        else:
            invocation.effects = Effects.IN_DOUBT  # Even between two calls, since the fix as a whole has no end.
            ledger.end(attempt, job.target, interrupted)
