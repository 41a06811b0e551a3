"""The `diagnose` stage: the gateway probes and repairs, or the engine briefs a technician. It ends in a plan."""

import uuid

from shared.errors import FixSetupError, GiveBackError, TryLaterError
from shared.marks import Mark
from shared.repair import RepairRequest, RepairResult
from shared.verdict import Referral, Repair
from workers import endings, leases, plans
from workers.job import Job
from workers.notes import Notes
from workers.outcome import Outcome, may_repair, outcome

GATEWAY_PATIENCE_SECONDS = 120
REPAIR_PATIENCE_SECONDS = 3_600


def work(job: Job) -> None:
    run, kit = job.run, job.kit
    verdict = run.verdict or Referral(reason="unreadable")
    if isinstance(verdict, Repair) and may_repair(job.case, run) and not (run.repair and run.repair_asked):
        if (result := _repair(job, verdict)) is None:
            return
        run.repair = result
        job.note("repair", result.outcome)
        if result.outcome != "proved" and any(step.role == "fix" for step in result.steps):
            run.read_at = 0  # `escalate` carries no version, and the repair took a while.
    found = outcome(job.case, run, verdict)
    if found.needs_briefing:
        investigate = found.reason == "no_runbook" and not run.shadow
        try:
            run.briefing, run.usage = kit.judge.brief(job.case, verdict, run.usage, investigate=investigate)
        except TryLaterError as error:
            raise GiveBackError(str(error)) from None
        found = outcome(job.case, run, verdict, run.briefing)
    _adopt(job, found)


def _repair(job: Job, verdict: Repair) -> RepairResult | None:
    """None while it runs. The task then hands on to itself, which shows that the run is advancing."""
    run, gateway = job.run, job.kit.gateway
    if gateway is None:
        raise GiveBackError("this worker has no gateway")
    if not (run.repair_running or run.shadow):
        leases.be_current(job, before_repair=True)
        if "paused" in job.kit.store.halts.current():
            raise GiveBackError("the fleet is paused")
    run.repair_asked = run.repair_asked or job.clock()
    run.repair = None
    request = RepairRequest(
        runbook=verdict.runbook,
        params=verdict.params,
        case=job.case.number,
        first_seen=run.entry.first_seen,
        probe_only=run.shadow,
    )
    key = uuid.uuid5(uuid.NAMESPACE_URL, run.id + request.model_dump_json())
    job.save()  # Through the fence, so that a task that has lost the run starts no repair.
    waited = job.clock() - run.repair_asked
    try:
        result = gateway.repair(key, request, now=job.clock())
    except (TryLaterError, FixSetupError) as error:
        if job.clock() - max(run.repair_asked, run.gateway_heard) > GATEWAY_PATIENCE_SECONDS:
            raise GiveBackError(str(error)) from None
        run.repair_running = False
        raise TryLaterError(str(error)) from None
    if result and result.outcome == "paused":
        raise GiveBackError("the fleet is paused")
    run.repair_running, run.gateway_heard = result is None, job.clock()
    return RepairResult(outcome="unknown") if not result and waited > REPAIR_PATIENCE_SECONDS else result


def _adopt(job: Job, found: Outcome) -> None:
    run, kit = job.run, job.kit
    runbook = kit.runbooks.get(getattr(run.verdict, "runbook", ""))
    notes = Notes(kit.settings.language, job.case, run, runbook, found.reason, Mark(found.ending, job.clock()))
    run.group = (run.briefing and run.briefing.group) or job.case.group or kit.settings.fallback_group
    endings.adopt(job, found.ending, notes.why(), plans.plan(found, notes, run))
