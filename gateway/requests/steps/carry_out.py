"""Steps 5 and 6 of a request: make the approved changes, then prove each and offer any new password."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from gateway.approvers.panels import approver_of
from gateway.approvers.rules import password_recipient
from gateway.errors import InvalidCallError
from gateway.repairs.clearances import check_fresh
from gateway.repairs.decisions import Conclusion
from gateway.repairs.steps import clear, fix
from gateway.requests import change
from gateway.requests.decisions import Need
from gateway.requests.ends import AccessEnd
from gateway.requests.job import SETS_PASSWORD, RequestJob, WantedPart
from gateway.requests.steps.ask import summary_for
from shared.errors import UnavailableError
from shared.gateway.schemas import Clearance, RepairResult
from shared.locales.explanations import Explanation

NO_TIME_LIMIT = float("inf")


async def make_changes(request: RequestJob, parts: Sequence[WantedPart], clearance: Clearance) -> None:
    """Only the first change is held to the clearance: a request that has begun is finished."""
    for part in parts:
        if any(each.state == "unknown" for each in parts):
            part.end("failed", Explanation("not_started").text(request.request.language))
        elif part.need is Need.LATER_END:
            await _move_end(request, part, clearance)
        elif failure := await _fix(request, part, clearance):
            part.end("unknown" if failure.outcome == "unknown" else "failed", failure.detail)
        clearance = clearance.model_copy(update={"seconds": NO_TIME_LIMIT})


async def _move_end(request: RequestJob, part: WantedPart, clearance: Clearance) -> None:
    check_fresh(clearance)
    approvers = [each.model_dump() for each in part.approvers]
    until = request.until.isoformat() if request.until else None
    journal = request.invocation.journal
    journal.write("AccessEndMoved", what=part.what, until=until, approval=request.approval, approvers=approvers)
    await journal.sync()
    with part.job.services.db.transaction():
        _keep_end(request, part)
        request.services.records.note_extended(request.request.case, part.key)
    part.end("extended")


async def _fix(request: RequestJob, part: WantedPart, clearance: Clearance) -> RepairResult | None:
    job, services, case = part.job, request.services, request.request.case
    is_settled = change.is_settled_by_probe(job)
    if not is_settled and (in_doubt := clear.stop_for_foreign_fix(job, clearance, part.last)):
        return in_doubt
    with job.services.db.transaction():
        if part.change in SETS_PASSWORD:
            _expect_password(request, part)
        if part.change == "add_member":
            _keep_end(request, part)
        begun = change.begin(job, request.approval, part.approvers)
    part.attempt, job.approval_id = begun.attempt, request.approval
    if is_settled:
        try:
            failure = await change.send(job, begun, part.approvers, partial(check_fresh, clearance))
        except UnavailableError:
            if part.change == "add_member" and not job.services.ledger.is_sent(begun.attempt):
                services.ends.drop(part.subject)  # Or it would take back what somebody else grants later.
            raise
    else:
        failure = await fix.run(job, begun, clearance)
    if not job.services.ledger.is_sent(begun.attempt):
        services.records.spend(case, part.key)
    if failure and part.change == "add_member":
        services.ends.drop(part.subject)
    return failure


def _expect_password(request: RequestJob, part: WantedPart) -> None:
    approved = {each.account for each in part.approvers if each.decision == "approved"}
    approvers = sorted((each for panel in part.panels for each in panel), key=lambda each: each.account not in approved)
    refused = request.services.repairs.consents.refused_addresses(request.approval or "")
    if not (recipient := password_recipient(part.relations, approvers, refused)):
        raise InvalidCallError(Explanation("no_recipient"))
    request.services.vault.expect(part.account, approver_of(recipient), summary_for(request, [part]))
    request.services.records.note_issued(part.subject, part.job.fixes[0].args["reference"], request.request.case)


def _keep_end(request: RequestJob, part: WantedPart) -> None:
    """Replaces the access's end. It is kept before the grant, so that no crash leaves access that never ends."""
    if request.until is None:
        request.services.ends.drop(part.subject)
        return
    if not (part.person and part.group):
        raise InvalidCallError(Explanation("end_needs_access"))
    end = AccessEnd(
        subject=part.subject,
        last_day=request.until,
        account=part.person.account,
        group=part.group.dn,
        what=part.what,
        case=request.request.case,
        runbook=request.runbook.name,
        approval=request.approval or "",
    )
    request.services.ends.keep(end)


def _password_case(request: RequestJob, part: WantedPart) -> str:
    """The case for which the password was made."""
    return part.rests_on.case if part.rests_on else request.request.case


async def prove_all(request: RequestJob, parts: Sequence[WantedPart]) -> None:
    """Side by side. Each is waited for, so that none writes to the journal after an outage has ended the run."""
    for outcome in await asyncio.gather(*(_prove(request, part) for part in parts), return_exceptions=True):
        if isinstance(outcome, BaseException):
            raise outcome


async def _prove(request: RequestJob, part: WantedPart) -> None:
    job, earlier = part.job, part.rests_on
    if earlier:
        part.approvers = earlier.result.approvers
    attempt = earlier.row if earlier else part.attempt
    why_not = None
    if attempt is not None and part.need is not Need.EARLIER_PROOF:
        if earlier:
            job.invocation.journal.write("ProofResumed", invocation=earlier.invocation)
        why_not = await change.watch(job, attempt)
        conclusion = Conclusion("failed", why_not) if why_not else Conclusion("proved")
        record = job.result(replace(conclusion, on=earlier)) if earlier else job.fix_result(conclusion.outcome)
        job.end_attempt(attempt, record.model_copy(update={"approvers": part.approvers, "detail": conclusion.detail}))
        request.services.records.spend(request.request.case, part.key)
    if why_not is None and part.change in SETS_PASSWORD:
        part.secret_to = await request.services.vault.offer(part.account, _password_case(request, part))
        why_not = None if part.secret_to else Explanation("password_lost").text(request.request.language)
    if why_not is None and part.change == "remove_member":
        request.services.ends.drop(part.subject)
    part.end("failed" if why_not else "done", why_not or "")
