"""Asking the people that a repair's runbook names under `[approval]`, in place of an operator."""

from gateway.approvers.panels import panel_of, summary_of
from gateway.approvers.rules import approvers_of
from gateway.consent.terms import PlannedChange, PlanSummary, Stage
from gateway.directory.entries import Found
from gateway.repairs.job import RepairJob


async def consent_terms(job: RepairJob) -> tuple[list[Stage], PlanSummary] | None:
    """Who is to be asked, and what they are shown. The requester does not approve, and `manager` is theirs."""
    if not job.runbook.approval:
        return None
    stages, lookup = job.runbook.approval.by, job.services.lookup()
    words = _requester_words(job)
    found = await lookup.find_person(words) if words else None
    requester = found.entry if isinstance(found, Found) else None
    relations = await lookup.relations(stages, requester, requester.manager if requester else None, None)
    panels: list[Stage] = [(panel_of(approvers_of(stage, relations), 0),) for stage in stages]
    return panels, summary_of(
        job.runbook.title, job.request, requester, [PlannedChange(action="run", target=job.fix_text)]
    )


def _requester_words(job: RepairJob) -> str:
    """A bound parameter comes first: it is whom the fix acts on, whatever the context says."""
    bound = [job.params[name] for name, param in job.runbook.params.items() if param.bind]
    if bound:
        return bound[0]
    return job.request.context.requester if job.request.context else ""
