"""Step 4 of a request: have its approvers asked, and say which parts they have approved. Nothing here awaits."""

from collections.abc import Sequence

from gateway.approvers.lookup import entry_of
from gateway.approvers.panels import approver_of, awaited, decided, denial_text, panel_of, summary_of
from gateway.approvers.rules import password_recipient
from gateway.consent.terms import Action, ConsentProgress, PlannedChange, PlanSummary, Stage
from gateway.policy.approvals import case_holder
from gateway.repairs.steps.decide import start_facts
from gateway.requests.decisions import may_unlock_unasked
from gateway.requests.job import SETS_PASSWORD, RequestJob, WantedPart
from gateway.requests.records import AskedPlan
from shared.gateway.schemas import Approval, PartState, call_text

ACTIONS: dict[str | None, Action] = {
    "add_member": "grant",
    "remove_member": "remove",
    "create_account": "create",
    "disable_account": "disable",
    "unlock_account": "unlock",
    "reset_password": "reset",
}


def seek_consent(request: RequestJob) -> None:
    """Leaves each wanted part waiting, approved or denied."""
    wanted = request.wanted()
    if not wanted:
        return
    open_approval = _open_approval(request, wanted)
    if _needs_nobody(request, wanted, open_approval[1] if open_approval else None):
        wanted[0].end("approved")
        return
    consents = request.services.repairs.consents
    with request.services.repairs.db.transaction():
        asked, approval = open_approval or _ask(request, wanted)
        if approval.status == "pending":
            _invite(request, asked, approval)
    request.approval, progress = approval.id, consents.progress(approval.id) or ConsentProgress()
    for part in wanted:
        position = asked.parts.index(part.key)
        state = _state_of(approval, progress, position)
        part.approvers = tuple(decided(progress, position))
        if state == "waiting":
            panel = {each.account for people in part.panels for each in people}
            part.approvers += tuple(awaited(each) for each in progress.waiting_for if each.account in panel)
        part.end(state, denial_text(part.approvers) if state == "denied" else "")
    request.invocation.journal.write(
        "ConsentRead", id=approval.id, status=approval.status, **progress.model_dump(mode="json")
    )


def foresee(request: RequestJob) -> None:
    """Says who would be asked first, for a request that only probes."""
    wanted = request.wanted()
    is_unasked = bool(wanted) and _needs_nobody(request, wanted, None)
    for part in wanted:
        part.end("missing")
        part.approvers = () if is_unasked else tuple(awaited(approver_of(each)) for each in part.panels[0])


def summary_for(request: RequestJob, parts: Sequence[WantedPart]) -> PlanSummary:
    summary = summary_of(request.runbook.title, request.request, request.requester, [_shown(each) for each in parts])
    return summary.model_copy(update={"starts": request.on, "ends": request.until})


def _needs_nobody(request: RequestJob, wanted: Sequence[WantedPart], approval: Approval | None) -> bool:
    if not request.is_own_unlock or (approval and approval.status != "pending"):
        return False
    return may_unlock_unasked(wanted[0].last, wanted[0].job.facts(), start_facts(wanted[0].job))


def _open_approval(request: RequestJob, wanted: Sequence[WantedPart]) -> tuple[AskedPlan, Approval] | None:
    """The case's approval, if it is of this very plan and has, or will have, an answer for every wanted part."""
    services, case = request.services.repairs, request.request.case
    asked = request.services.records.asked(case)
    if asked is None or asked.plan != request.plan:
        return None
    if any(part.key not in asked.parts or part.key in asked.spent for part in wanted):
        return None
    approval = next((each for each in services.approvals.listed(case) if each.id == asked.approval), None)
    if approval is None or approval.status == "expired" or approval.expires <= services.clock.now():
        return None
    # A link outlives its holder's role, and an approval may wait months for its day.
    if approval.status == "approved" and not services.consents.is_enough_for(approval.id, _stages(request, asked)):
        return None
    if approval.status == "used":
        # What it granted is done. Its denials stand, unless an operator has re-queued the case since.
        denied = (services.consents.progress(approval.id) or ConsentProgress()).denied
        is_lifted = services.controls.overridden_at(case) > (approval.decided or 0)
        if is_lifted or any(asked.parts.index(part.key) not in denied for part in wanted):
            return None
    return asked, approval


def _ask(request: RequestJob, wanted: Sequence[WantedPart]) -> tuple[AskedPlan, Approval]:
    case, calls = request.request.case, [fix for part in wanted for fix in part.job.fixes]
    approvals = request.services.repairs.approvals
    approval = approvals.ask(case_holder(case), calls, request.plan, case=case, runbook=request.runbook.name)
    asked = AskedPlan(approval=approval.id, plan=request.plan, parts=tuple(part.key for part in wanted))
    request.services.records.note_asked(case, asked)
    request.invocation.journal.write("ApprovalRequested", id=approval.id)
    return asked, approval


def _invite(request: RequestJob, asked: AskedPlan, approval: Approval) -> None:
    """Asks today's approvers, so that a change of owner moves the question to the new one."""
    summary = summary_for(request, _asked_parts(request, asked))
    request.services.repairs.consents.ask(approval, _stages(request, asked), summary)


def _asked_parts(request: RequestJob, asked: AskedPlan) -> list[WantedPart]:
    by_key = {part.key: part for part in request.parts}
    return [by_key[key] for key in asked.parts]


def _stages(request: RequestJob, asked: AskedPlan) -> list[Stage]:
    """Who may approve each of the asked parts today."""
    parts = _asked_parts(request, asked)
    return [
        tuple(panel_of(part.panels[stage], position) for position, part in enumerate(parts))
        for stage in range(len(request.stages))
    ]


def _state_of(approval: Approval, progress: ConsentProgress, position: int) -> PartState:
    if approval.status == "pending":
        return "denied" if position in progress.denied else "waiting"
    return "approved" if approval.status == "approved" and position in progress.granted else "denied"


def _shown(part: WantedPart) -> PlannedChange:
    """The part as its approver reads it. Every call is shown that the action's name does not account for."""
    person = entry_of(part.person).label if part.person else ""
    targets = [" · ".join(filter(None, (part.group.name, part.group.description)))] if part.group else []
    details: tuple[tuple[str, str], ...] = ()
    if part.change == "create_account":
        person, details = part.what, _joiners_details(part)
    other_calls = part.job.fixes[1:] if part.change else part.job.fixes
    targets += [call_text(call.name, call.shown_args) for call in other_calls]
    return PlannedChange(
        action=ACTIONS.get(part.change, "run"),
        person=person,
        target=", ".join(targets),
        details=details,
        password_to=_password_to(part),
    )


def _password_to(part: WantedPart) -> str | None:
    if part.change not in SETS_PASSWORD:
        return None
    manager = password_recipient(part.relations, approvers=())
    return entry_of(manager).label if manager else ""


def _joiners_details(part: WantedPart) -> tuple[tuple[str, str], ...]:
    args, managers = part.job.fixes[0].args, part.relations.managers
    details = {
        "title": args.get("title", ""),
        "department": args.get("department", ""),
        "manager": entry_of(managers[0]).label if managers else "",
    }
    return tuple((name, value) for name, value in details.items() if value)
