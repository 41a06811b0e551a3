"""Step 3: wait for the fleet to clear the fix, and check that no other gateway was cleared for the same one."""

from gateway.invocations.invocation import Effects
from gateway.repairs import decisions
from gateway.repairs.job import RepairJob
from gateway.repairs.ledger import Attempt
from shared.gateway.schemas import Clearance, RepairResult

LONGEST_REPAIR_SECONDS = 3_600


async def wait_for_clearance(job: RepairJob) -> Clearance:
    remember_seconds = max(job.runbook.cooldown_minutes * 60, LONGEST_REPAIR_SECONDS)
    if job.alert:
        return job.services.clearances.unasked(job.target.fix)  # There is no case to read first.
    return await job.services.clearances.wait(job.key, job.target.fix, remember_seconds)


def stop_for_foreign_fix(job: RepairJob, clearance: Clearance, last: Attempt | None) -> RepairResult | None:
    """Records another gateway's fix as of unknown outcome, which bars the target until an operator rules."""
    services, ledger = job.services, job.services.ledger
    in_ledger = [fix.invocation for fix in clearance.earlier if ledger.knows(fix.invocation)]
    foreign = decisions.foreign_fix(
        clearance.earlier, last, now=services.clock.now(), boot=services.clearances.boot, in_ledger=in_ledger
    )
    if not foreign:
        return None
    detail = f"another gateway was told to run {job.fix_text} {foreign.age:.0f} s ago, and this one has no record"
    result = job.fix_result("unknown", detail)
    with services.db.transaction():
        attempt = ledger.begin(job.key, job.request, job.target, job.fixes, result, approved=False)
        ledger.note_not_run(attempt)
        ledger.end(attempt, job.target, result)
    job.invocation.effects = Effects.IN_DOUBT
    services.alerts.send(
        "gateway_changed",
        f"Case {job.request.case} is not repaired: {detail} of it. Either two gateways share one address, or"
        " this one's folder was replaced or restored from a backup, or it was killed at that very moment."
        " Check the target, and that only one gateway runs.",
    )
    return result
