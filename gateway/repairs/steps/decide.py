"""Step 2: decide whether the fix may start, and ask for approval if it needs one."""

from collections.abc import Collection

from gateway.approvers.panels import denial_text
from gateway.gate import PolicyDecision
from gateway.policy.approvals import LEAST_SECONDS_TO_USE
from gateway.policy.holds import machine_time
from gateway.repairs import decisions
from gateway.repairs.decisions import ApprovalNeed, Conclusion, Start, StartFacts
from gateway.repairs.job import RepairJob
from gateway.repairs.ledger import Attempt
from gateway.tools.call import ToolCall
from shared.gateway.holds import Held
from shared.gateway.schemas import Approval

STRICTNESS = {"allow": 0, "ask": 1, "deny": 2}


def obstacle(job: RepairJob, last: Attempt | None) -> Conclusion | None:
    """What keeps the fix from starting now, if anything does. It awaits nothing, so its answer is still true."""
    job.stop_if_told()
    _lapse_outdated_approval(job)
    facts = job.facts()
    job.approval_id = facts.approval.id if facts.approval else None
    match decisions.may_start(last, facts, start_facts(job)):
        case Start.ALLOWED:
            # Last, so that an approval can be given by day for a fix that may run only at night.
            held = wait_if_held(job, job.names, job.approval_id)
            return Conclusion("scheduled", held=held) if held else None
        case Start.DENIED_BY_POLICY:
            fix, policy = strictest_policy(job)
            return Conclusion("refused", str(job.gate.denial(fix.name, "fix", policy.why, fix.args)))
        case ApprovalNeed() as need:
            return _ask_for_approval(job, need, facts.approval)
        case Conclusion(outcome="refused") as denial if job.runbook.approval:
            return Conclusion("refused", denial_text(job.result(denial).approvers))
        case Conclusion() as conclusion:
            return conclusion


def wait_if_held(job: RepairJob, names: Collection[str], approval: str | None) -> Held | None:
    """If a hold or the runbook's hours keep the fix from starting, lists its case as waiting and keeps its approval."""
    holds = job.services.controls.holds
    if not (held := holds.held(job.runbook.name, names)):
        return None
    holds.keep_waiting(job.request.case, job.runbook.name, names, held)
    if approval:
        job.services.approvals.extend(approval, held.until - machine_time() + LEAST_SECONDS_TO_USE)
    return held


def _lapse_outdated_approval(job: RepairJob) -> None:
    """Withdraws an approval whose giver is no longer one of the runbook's approvers."""
    approval = job.approval()
    if not (job.consent_terms and approval and approval.status == "approved"):
        return
    stages, _ = job.consent_terms
    if not job.services.consents.is_enough_for(approval.id, stages):
        job.services.approvals.withdraw(job.holder)


def start_facts(job: RepairJob) -> StartFacts:
    services, verdict = job.services, strictest_policy(job)[1].verdict
    return StartFacts(
        policy="ask" if verdict == "allow" and job.runbook.approval else verdict,
        is_distrusted=job.runbook.name in services.trust.distrusted(),
        repairs_this_hour=services.limits.repairs_this_hour(job.runbook),
        most_per_hour=services.limits.per_hour(job.runbook),
        repairs_this_week=services.limits.repairs_this_week(job.target),
        most_per_week=job.runbook.repairs_per_target_week,
    )


def strictest_policy(job: RepairJob) -> tuple[ToolCall, PolicyDecision]:
    evaluated = [(fix, job.gate.evaluate(fix)) for fix in job.fixes]
    return max(evaluated, key=lambda pair: STRICTNESS[pair[1].verdict])


def _ask_for_approval(job: RepairJob, need: ApprovalNeed, pending: Approval | None) -> Conclusion:
    services, case = job.services, job.request.case
    with services.db.transaction():
        approval = pending or services.approvals.ask(
            job.holder,
            job.fixes,
            job.approval_target,
            case=None if job.alert else case,
            runbook=job.runbook.name,
            agent=case if job.alert else None,
        )
        if job.consent_terms:
            services.consents.ask(approval, *job.consent_terms)
    job.approval_id = approval.id
    job.invocation.journal.write("ApprovalRequested", id=approval.id)
    if job.consent_terms:
        return Conclusion("needs_approval", need.value)  # Those who are asked have been told.
    if need is ApprovalNeed.HOURLY_LIMIT:
        services.limits.report_hour_spent(job.runbook)
    if need is ApprovalNeed.POLICY and not pending and services.approvals.is_first_of_its_kind(approval):
        asker = f"The alert {job.alert}" if job.alert else f"Case {case}"
        command = f"approval approve {approval.id}" if job.alert else f"approve {case}"
        services.alerts.send(
            "approval_needed", f"{asker} waits for approval of {job.fix_text}. See `kleefleet {command}`, or deny it."
        )
    return Conclusion("needs_approval", need.value)
