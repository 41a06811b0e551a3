"""Taking a request through its steps: resolve, plan, examine, ask, change and prove."""

from functools import partial

from gateway.canonical import digest
from gateway.errors import InvalidCallError
from gateway.invocations.invocation import Invocation
from gateway.invocations.results import Termination
from gateway.policy.approvals import case_holder
from gateway.repairs.runner import run_to_result
from gateway.repairs.steps.clear import LONGEST_REPAIR_SECONDS
from gateway.repairs.steps.decide import wait_if_held
from gateway.requests.decisions import Need
from gateway.requests.job import RequestJob, RequestServices, WantedPart
from gateway.requests.steps import ask, carry_out
from gateway.requests.steps.examine import examine
from gateway.requests.steps.plan import Planner
from gateway.requests.steps.resolve import Resolver
from shared.errors import UnavailableError
from shared.gateway.schemas import Audit, RepairRequest, RepairResult
from shared.locales.explanations import error_text
from shared.project.runbook import Runbook


async def run_request(
    services: RequestServices, runbook: Runbook, request: RepairRequest, invocation: Invocation
) -> Termination:
    """The work of a request's invocation. `request.first_seen` must be by the gateway's own clock."""
    if services.shadow and not request.probe_only:
        raise UnavailableError("it is in shadow mode, so it asks nobody and changes nothing; set shadow = false for it")
    work = partial(_work, services, runbook, request, invocation)
    return await run_to_result(services.repairs, request, invocation, work)


def withdraw(services: RequestServices, case: str) -> None:
    """Lapses the case's open approval, and its wait for a day or for the end of a hold."""
    services.repairs.approvals.withdraw(case_holder(case))
    services.calendar.unschedule(case)
    services.repairs.controls.holds.end_wait(case)


async def _work(
    services: RequestServices, runbook: Runbook, request: RepairRequest, invocation: Invocation
) -> RepairResult:
    try:
        result = await _resolve_and_fulfil(services, runbook, request, invocation)
    except InvalidCallError as mistake:
        detail = error_text(mistake, request.language)
        result = RepairResult(outcome="refused", detail=detail, audit=Audit(**invocation.journal.audit))
    services.picks.note_unclear(request.case, result.unclear)
    if not request.probe_only and result.outcome not in ("needs_approval", "scheduled"):
        if result.approval:
            services.repairs.approvals.use(result.approval)
        withdraw(services, request.case)
    return result


async def _resolve_and_fulfil(
    services: RequestServices, runbook: Runbook, request: RepairRequest, invocation: Invocation
) -> RepairResult:
    lookup, ledger = services.repairs.lookup(), services.repairs.ledger
    resolution = await Resolver(lookup, services.picks, runbook, request).resolve(services.calendar.today())
    if resolution.unclear:
        detail = "; ".join(f"{each.param}: {each.words!r} is unclear" for each in resolution.unclear)
        audit = Audit(**invocation.journal.audit)
        return RepairResult(outcome="unclear", detail=detail, unclear=tuple(resolution.unclear), audit=audit)
    planner = Planner(services, lookup, runbook, request, invocation, resolution)
    async with ledger.locked(await planner.subjects()):
        job = await planner.plan()
        async with ledger.held(*(part.job.target for part in job.parts)):
            await _fulfil(job)
    return job.result()


async def _fulfil(job: RequestJob) -> None:
    if not job.request.probe_only:
        job.parts[0].job.stop_if_told()
    for part in job.parts:
        if part.state is None:
            await examine(job, part)
    if job.request.probe_only:
        ask.foresee(job)
        return
    await carry_out.prove_all(job, [part for part in job.parts if part.need in (Need.PROOF, Need.EARLIER_PROOF)])
    if not (ready := _ready(job)):
        return
    services = job.services.repairs
    target = digest(sorted(part.job.target.fix for part in ready))
    clearance = await services.clearances.wait(job.invocation.record.id, target, LONGEST_REPAIR_SECONDS)
    # Decided again, with nothing awaited before the ledger's first row, so that no denial or limit is missed.
    ready = _ready(job)
    await carry_out.make_changes(job, ready, clearance)
    await carry_out.prove_all(job, [part for part in ready if part.state == "approved"])
    if ready:
        services.controls.spend_override(job.request.case)


def _ready(job: RequestJob) -> list[WantedPart]:
    """The parts that may be changed now. None is approved while an approver is awaited."""
    job.parts[0].job.stop_if_told()
    ask.seek_consent(job)
    calendar, approved = job.services.calendar, [part for part in job.parts if part.state == "approved"]
    if not approved:
        calendar.unschedule(job.request.case)
    elif job.on and job.on > calendar.today():
        calendar.schedule(job.request.case, job.runbook.name, job.on)
        return []
    else:
        names = {name for part in approved for name in part.names}
        job.held = wait_if_held(approved[0].job, names, job.approval)
        if job.held:
            calendar.unschedule(job.request.case)
            return []
    return approved
