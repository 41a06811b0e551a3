"""Step 1: run the probe. Unless it shows the fault, the repair ends here."""

from dataclasses import replace
from uuid import uuid4

from gateway.repairs import decisions
from gateway.repairs.decisions import Conclusion
from gateway.repairs.job import RepairJob
from gateway.repairs.ledger import Attempt
from gateway.tools.outputs import ToolResult
from shared.errors import UnavailableError
from shared.gateway.schemas import ProbeReading
from shared.project.runbook import Probe


async def look_for_fault(job: RepairJob, last: Attempt | None) -> Conclusion | None:
    """Probes the target, whose last attempt is `last`. None means that the fault is there."""
    saw = await _probe_for_relapse(job)
    if saw == "faulty":
        return None
    facts = job.facts()
    if saw == "healthy":
        job.end_consents()
    # Another case's probe may have seen a relapse while this one waited for its slot, or ran.
    last = job.services.ledger.reread(last) if last else None
    return decisions.without_fault(saw, last, job.target, facts, probe_ok=job.tool_runs[-1].ok)


async def probe_only(job: RepairJob) -> Conclusion:
    """Says what the probe shows, and whether policy would refuse the fix."""
    saw, services = await _probe_for_relapse(job), job.services
    if saw != "faulty":
        last = services.ledger.last_attempt(job.target)
        if job.request.takes_proof and saw:
            shared = decisions.without_fault(saw, last, job.target, job.facts(), probe_ok=True)
            if shared.outcome == "proved":
                return shared
        return decisions.probed_only(saw, last, services.clock.now(), probe_ok=job.tool_runs[-1].ok)
    for decision in map(job.gate.evaluate, job.fixes):
        if decision.verdict == "deny":
            return Conclusion("refused", decision.why)
    return Conclusion("faulty", held=services.controls.holds.held(job.runbook.name, job.names))


async def _probe_for_relapse(job: RepairJob) -> ProbeReading | None:
    """Probes, and withdraws the target's proof if the fault is back. A proof made since the probe began stands."""
    before = job.services.ledger.last_attempt(job.target)
    saw = await probe_once(job)
    if saw == "faulty" and before and before.state == "proved" and before.reading == job.target.reading:
        job.services.ledger.note_relapse(before)
    if saw == "faulty":
        job.services.incidents.note_fault(job.reporter)
    return saw


async def probe_once(job: RepairJob) -> ProbeReading | None:
    result = await job.gate.dispatch(job.gate.grant(replace(job.probe, scan_id=uuid4().hex), "probe"))
    if result.unavailable:
        raise UnavailableError(result.problem)
    saw = reading_of(result, job.runbook.probe)
    job.invocation.journal.write("ProbeRead", saw=saw)
    job.note(job.probe, replace(result, problem="") if saw else result, saw)
    return saw


def reading_of(result: ToolResult, probe: Probe) -> ProbeReading | None:
    if result.code is None or result.truncated:
        return None
    saw = probe.reads(result.output)
    # Status commands exit non-zero to report a fault, but only a probe that succeeded can show health.
    return saw if result.ok or saw == "faulty" else None
