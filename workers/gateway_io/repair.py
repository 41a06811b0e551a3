"""Having the gateway run a runbook: ask, clear the fix on a fresh read of the case, and collect the result."""

import uuid
from contextlib import suppress

from shared.errors import FleetError, RunBlockedError, RunFailedError, SetupError, UnavailableError
from shared.gateway.client import Progress
from shared.gateway.schemas import MAX_SUBJECT, Clearance, RepairRequest, RepairResult, RequestContext, Ticket
from shared.run.repairs import RepairCall
from shared.verdict import Repair
from workers.context import RunContext
from workers.decisions.thread import thread_digest
from workers.desk_io import lease
from workers.gateway_client import RepairGateway
from workers.gateway_io import fix_records
from workers.notes.excerpt import request_context

FRESH_READ_SECONDS = 5
"""The oldest that the last read of a case may be as its fix starts."""
CLEARANCE_SECONDS = 1
"""What is left of that for the clearance to reach the gateway."""
MOST_CLEARANCES = 50
GATEWAY_PATIENCE_SECONDS = 45
REPAIR_PATIENCE_SECONDS = 3_600


def repair(context: RunContext, verdict: Repair) -> RepairResult | None:
    """None while it runs. The task then hands on to itself, which shows that the run is advancing."""
    run = context.run
    is_first_ask = run.repairs.call is None
    call = run.repairs.call or _begin(context, verdict)
    progress = ask(context, call)
    # A slow read outlasts its ticket. The next ticket is cleared at once, while that read is still fresh.
    for _ in range(2):
        if progress.ticket:
            _clear(context, call, progress.ticket)
            progress = ask(context, call)
    if progress.result is None:
        is_overdue = context.clock() - call.running_since > REPAIR_PATIENCE_SECONDS
        return RepairResult(outcome="unknown") if is_overdue else None
    if is_first_ask and progress.replayed:
        call.forget_age()  # Redis lost the record of asking, so nobody knows how old this result is.
    result = _accounted_for(context, call, progress.result, progress.boot)
    fix_records.note_result(run, result)
    if result.outcome == "paused":
        raise RunBlockedError("the fleet is paused")
    return result


def probe(context: RunContext, fix: Repair) -> RepairResult | None:
    """What the probe alone sees. None if the gateway cannot say: the case is for a person, and need not wait."""
    repairs = context.run.repairs
    if repairs.call is None and context.deps.gateway_obstacle(fix.runbook):
        return None
    call = repairs.call
    if call is None or not call.request.probe_only:
        call = new_call(context, fix, f"probe {context.run.judgement.round}", probe_only=True, takes_proof=True)
        repairs.begin(call)
    try:
        result = ask(context, call).result
    except RunBlockedError:
        return None
    if result is None and context.clock() - call.running_since < REPAIR_PATIENCE_SECONDS:
        raise UnavailableError("the probe is still running", 0)
    return result if result and result.outcome != "paused" else None


def new_call(
    context: RunContext, verdict: Repair, name: str, *, probe_only: bool, takes_proof: bool | None = None
) -> RepairCall:
    """`name` tells the run's calls apart. The key is derived, so that one made again is the same call."""
    request = RepairRequest(
        runbook=verdict.runbook,
        params=verdict.params,
        case=context.case.number,
        first_seen=context.run.entry.first_seen,
        filed=context.case.created,
        requester=context.case.requester[:MAX_SUBJECT] or None,
        probe_only=probe_only,
        takes_proof=takes_proof,
        context=_for_approvers(context, verdict),
    )
    key = uuid.uuid5(uuid.NAMESPACE_URL, f"{context.run.id} {name} {request.model_dump_json()}")
    now = context.clock()
    return RepairCall(key=key, request=request, running_since=now, heard=now, probed=now)


def _for_approvers(context: RunContext, verdict: Repair) -> RequestContext | None:
    runbook = context.deps.runbooks.get(verdict.runbook)
    if runbook and (runbook.kind == "request" or runbook.approval):
        return request_context(context.case, context.language)
    return None


def ask(context: RunContext, call: RepairCall) -> Progress:
    """How the call stands. A short outage of the gateway is waited out, and a longer one gives the case back."""
    try:
        progress = _gateway(context).repair(call.key, call.request, now=context.clock())
    except (UnavailableError, SetupError) as error:
        if call.cleared is None and not context.run.repairs.fixes and context.deps.is_held_up(call.request.runbook):
            context.run.attempts.await_gateway(call.request.runbook, context.clock(), thread_digest(context.case))
            raise RunBlockedError(str(error)) from None
        if context.clock() - call.heard > GATEWAY_PATIENCE_SECONDS:
            context.deps.store.alerts.send("gateway_down", f"Cases that need a repair wait: {error}.")
            raise RunBlockedError(str(error)) from None
        raise UnavailableError(str(error)) from None
    call.note_answer(context.clock(), running=progress.result is None)
    # At once, since after a slow step one restart would look like two gateways that take turns.
    if progress.ticket and context.deps.cleared_fixes.has_come_back(progress.ticket.boot):
        context.deps.store.alerts.send(
            "gateway_changed",
            "Two gateways answer at gateway.url. Each keeps approvals, limits and cooldowns of its own: run only one.",
        )
    return progress


def _gateway(context: RunContext) -> RepairGateway:
    if context.deps.gateway is None:
        raise RunBlockedError("this worker has no gateway")
    return context.deps.gateway


def _begin(context: RunContext, verdict: Repair) -> RepairCall:
    run = context.run
    if run.terms.answer and context.deps.is_edited_at_gateway(verdict.runbook):
        raise RunBlockedError(f"the gateway's {verdict.runbook} is not the one that was offered and accepted")
    if not run.shadow:
        lease.ensure_current(context)
        _check_not_paused(context)
    call = new_call(context, verdict, f"round {run.judgement.round}", probe_only=run.shadow)
    run.repairs.begin(call)
    return call


def _check_not_paused(context: RunContext) -> None:
    if "paused" in context.deps.store.halts.current():
        raise RunBlockedError("the fleet is paused")


def _clear(context: RunContext, call: RepairCall, ticket: Ticket) -> None:
    """Let the fix start, if the case still wants it."""
    cleared_fixes = context.deps.cleared_fixes
    if call.cleared and call.cleared.boot == ticket.boot:
        _note_not_started(context, call)
    _check_still_wanted(context, call)
    was_cleared = call.cleared
    call.clear(ticket, context.clock())
    fix_records.note_cleared(context, call)
    context.save()  # Through the fence, so that a task that has lost the run starts no fix.
    earlier = cleared_fixes.add(str(call.key), ticket, context.clock())
    seconds = FRESH_READ_SECONDS - context.run.view.detail_age(context.clock())
    if _gateway(context).start(call.key, Clearance(ticket=ticket, seconds=seconds, earlier=earlier)):
        context.note("cleared", str(call.key))
    elif was_cleared:
        cleared_fixes.remove(str(call.key), ticket)
        call.take_back_clearance(was_cleared)  # Another gateway process may have started it.
    else:
        _note_not_started(context, call)


def _check_still_wanted(context: RunContext, call: RepairCall) -> None:
    """Raises if the fix must not start. Unless the run only has to wait, the gateway is told so."""
    try:
        if call.clearances >= MOST_CLEARANCES:
            raise RunFailedError("the read of the case is always too old by the time that the gateway hears of it")
        lease.ensure_detail_within(context, FRESH_READ_SECONDS - CLEARANCE_SECONDS)
        _check_not_paused(context)
    except UnavailableError:
        raise
    except Exception:
        with suppress(FleetError):
            _gateway(context).withdraw(call.key)
        raise


def _note_not_started(context: RunContext, call: RepairCall) -> None:
    if call.cleared:
        context.deps.cleared_fixes.remove(str(call.key), call.cleared)
    call.take_back_clearance()
    context.run.repairs.forget_fix(str(call.key))


def _accounted_for(context: RunContext, call: RepairCall, result: RepairResult, boot: str) -> RepairResult:
    """The result, unless it passes over a fix that another gateway process was told to start."""
    if call.cleared is None or result.fixed_in == str(call.key):
        return result
    if call.cleared.boot == boot:
        _note_not_started(context, call)
        return result
    detail = "the gateway that answers is not the one that was told to start the fix, and has no record of it"
    context.deps.store.alerts.send("gateway_changed", f"Case {context.case.number} goes to a person: {detail}.")
    return result.model_copy(update={"outcome": "unknown", "detail": detail})
