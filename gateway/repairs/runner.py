"""Taking a repair through its steps, with one attempt for each outage however many cases report it."""

from collections.abc import Awaitable, Callable

from gateway import metrics
from gateway.directory.errors import DirectoryRefusedError
from gateway.errors import InvalidCallError
from gateway.gate import DeniedError
from gateway.invocations.invocation import Invocation
from gateway.invocations.results import Stop, Termination
from gateway.repairs import decisions
from gateway.repairs.job import RepairJob, RepairServices
from gateway.repairs.ledger import Attempt
from gateway.repairs.named_approvers import consent_terms
from gateway.repairs.steps import clear, decide, fix, probe, prove
from shared.gateway.incidents import alert_name
from shared.gateway.schemas import Audit, RepairRequest, RepairResult
from shared.locales.explanations import error_text
from shared.project.runbook import Runbook


async def run_repair(
    services: RepairServices, runbook: Runbook, request: RepairRequest, invocation: Invocation
) -> Termination:
    """The work of a repair's invocation. `request.first_seen` must be by the gateway's own clock."""

    async def work() -> RepairResult:
        job = RepairJob(services, runbook, request, invocation)
        return _with_incident(job, await _work(job))

    # Trust goes by the share of cases that are reopened, and an alert never is.
    return await run_to_result(services, request, invocation, work, counts_for_trust=not alert_name(request.case))


async def run_to_result(
    services: RepairServices,
    request: RepairRequest,
    invocation: Invocation,
    work: Callable[[], Awaitable[RepairResult]],
    *,
    counts_for_trust: bool = True,
) -> Termination:
    """Does a runbook's work, and puts what was asked and how it ended in the journal and the reply."""
    journal = invocation.journal
    journal.write("RepairRequested", **request.model_dump())
    if request.filed is not None:
        services.cases.identify(request.case, request.filed)
    try:
        result = await work()
    except (InvalidCallError, DeniedError, DirectoryRefusedError) as refusal:
        result = RepairResult(
            outcome="refused", detail=error_text(refusal, request.language), audit=Audit(**journal.audit)
        )
    if not (result.held or request.probe_only):
        services.controls.holds.end_wait(request.case)
    invocation.report["repair"] = result.model_dump()
    journal.write(
        "RepairConcluded", **result.model_dump(exclude={"steps": True, "audit": True, "parts": {"__all__": {"steps"}}})
    )
    metrics.REPAIRS.labels(result.outcome).inc()
    if result.outcome == "proved" and counts_for_trust:
        services.trust.note_proof(request.case, request.runbook)
    return Stop.COMPLETED


def _with_incident(job: RepairJob, result: RepairResult) -> RepairResult:
    readings = [each.saw for each in job.tool_runs if each.role == "probe"]
    incident = job.services.incidents.note_result(
        job.reporter,
        result,
        job.services.ledger.last_attempt(job.target),
        saw_fault="faulty" in readings,
        saw_health=readings[-1:] == ["healthy"],
    )
    return result.model_copy(update={"incident": incident.summary()}) if incident else result


async def _work(job: RepairJob) -> RepairResult:
    """Waits for the target and for a slot, and chooses which steps this job needs."""
    ledger, slots = job.services.ledger, job.services.toolbox.executors.slots
    if job.request.probe_only:
        if job.request.takes_proof:
            async with ledger.held(job.target):
                pass  # A repair that is under way may prove this case's outage over.
        async with slots:
            return job.result(await probe.probe_only(job))
    async with ledger.held(job.target):
        job.stop_if_told()
        last = ledger.last_attempt(job.target)
        if last and decisions.awaits_proof(last, job.target, job.services.clock.now()):
            async with slots:
                result = await prove.resume(job, last)
            if last.case == job.request.case:
                return result
            job.tool_runs, last = [], ledger.last_attempt(job.target)
        if last is None or not decisions.is_barred(last, job.facts()):
            async with slots:
                return await _repair(job, last)
    # No fix can follow, so the cases of one outage need not take their fresh probes in turn.
    async with slots:
        conclusion = await probe.look_for_fault(job, last)
        return job.result(conclusion or decisions.barred_by(last, job.facts()))


async def _repair(job: RepairJob, last: Attempt | None) -> RepairResult:
    if no_fault := await probe.look_for_fault(job, last):
        return job.result(no_fault)
    job.consent_terms = await consent_terms(job)
    if obstacle := decide.obstacle(job, last):
        return job.result(obstacle)
    clearance = await clear.wait_for_clearance(job)
    # Decided again, with nothing awaited before the ledger's row, so that no limit is passed and no denial missed.
    if obstacle := decide.obstacle(job, last):
        return job.result(obstacle)
    if in_doubt := clear.stop_for_foreign_fix(job, clearance, last):
        return in_doubt
    begun = fix.begin(job)
    if failure := await fix.run(job, begun, clearance):
        return failure
    return await prove.prove(job, begun.attempt)
