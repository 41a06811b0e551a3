"""Having the gateway run a runbook: ask, clear the fix on a fresh read of the case, and collect the result."""

import uuid
from contextlib import suppress

from shared.errors import FleetError, RunBlockedError, SetupError, UnavailableError
from shared.gateway.client import Gateway, Progress
from shared.gateway.schemas import Clearance, RepairRequest, RepairResult, Ticket
from shared.run.record import RepairAttempt
from shared.verdict import Repair
from workers.context import RunContext
from workers.desk_io import lease
from workers.gateway_io import fix_records

FRESH_READ_SECONDS = 5
"""The oldest that the last read of a case may be as its fix starts."""
CLEARANCE_SECONDS = 1
"""What is left of that for the clearance to reach the gateway."""
GATEWAY_PATIENCE_SECONDS = 45
REPAIR_PATIENCE_SECONDS = 3_600


def repair(context: RunContext, verdict: Repair) -> RepairResult | None:
    """None while it runs. The task then hands on to itself, which shows that the run is advancing."""
    run = context.run
    is_first_ask = run.attempt is None
    attempt = run.attempt or _begin(context, verdict)
    progress = ask(context, attempt)
    if progress.ticket:
        _clear(context, attempt, progress.ticket)
        progress = ask(context, attempt)
    if progress.result is None:
        is_overdue = context.clock() - attempt.asked > REPAIR_PATIENCE_SECONDS
        return RepairResult(outcome="unknown") if is_overdue else None
    if is_first_ask and progress.replayed:
        attempt.probed = 0  # Redis lost the record of asking, so nobody knows how old this result is.
    result = _accounted_for(context, attempt, progress.result, progress.boot)
    fix_records.note_result(run, result)
    if result.outcome == "paused":
        raise RunBlockedError("the fleet is paused")
    return result


def new_attempt(context: RunContext, verdict: Repair, name: str, *, probe_only: bool) -> RepairAttempt:
    """`name` tells the run's attempts apart. The key is derived, so that one made again is the same attempt."""
    request = RepairRequest(
        runbook=verdict.runbook,
        params=verdict.params,
        case=context.case.number,
        first_seen=context.run.entry.first_seen,
        filed=context.case.created,
        probe_only=probe_only,
    )
    key = uuid.uuid5(uuid.NAMESPACE_URL, f"{context.run.id} {name} {request.model_dump_json()}")
    now = context.clock()
    return RepairAttempt(key=key, request=request, asked=now, heard=now, probed=now)


def ask(context: RunContext, attempt: RepairAttempt) -> Progress:
    """A short outage of the gateway is waited out, and a longer one gives the case back."""
    try:
        progress = _gateway(context).repair(attempt.key, attempt.request, now=context.clock())
    except (UnavailableError, SetupError) as error:
        if context.clock() - attempt.heard > GATEWAY_PATIENCE_SECONDS:
            context.deps.store.alerts.send("gateway_down", f"Cases that need a repair wait: {error}.")
            raise RunBlockedError(str(error)) from None
        raise UnavailableError(str(error)) from None
    attempt.heard = context.clock()
    if progress.result is None:
        attempt.probed = attempt.heard
    return progress


def _gateway(context: RunContext) -> Gateway:
    if context.deps.gateway is None:
        raise RunBlockedError("this worker has no gateway")
    return context.deps.gateway


def _begin(context: RunContext, verdict: Repair) -> RepairAttempt:
    run = context.run
    if not run.shadow:
        lease.ensure_current(context)
        _check_not_paused(context)
    run.attempt, run.repair = new_attempt(context, verdict, f"round {run.round}", probe_only=run.shadow), None
    return run.attempt


def _check_not_paused(context: RunContext) -> None:
    if "paused" in context.deps.store.halts.current():
        raise RunBlockedError("the fleet is paused")


def _clear(context: RunContext, attempt: RepairAttempt, ticket: Ticket) -> None:
    """Lets the fix start, if the case still wants it."""
    run, gateway, cleared = context.run, _gateway(context), context.deps.cleared_fixes
    if attempt.cleared and attempt.cleared.boot == ticket.boot:
        _note_not_started(context, attempt)
    try:
        lease.ensure_current(context, read_within=FRESH_READ_SECONDS - CLEARANCE_SECONDS)
        _check_not_paused(context)
    except UnavailableError:
        raise
    except Exception:
        with suppress(FleetError):
            gateway.withdraw(attempt.key)
        raise
    if cleared.has_come_back(ticket.boot):
        context.deps.store.alerts.send(
            "gateway_changed",
            "Two gateways answer at gateway.url. Each keeps approvals, limits and cooldowns of its own: run only one.",
        )
    was_cleared = attempt.cleared
    attempt.cleared = ticket
    fix_records.note_cleared(context, attempt)
    context.save()  # Through the fence, so that a task that has lost the run starts no fix.
    earlier = cleared.add(str(attempt.key), ticket, context.clock())
    seconds = FRESH_READ_SECONDS - (context.clock() - run.read_at)
    if gateway.start(attempt.key, Clearance(ticket=ticket, seconds=seconds, earlier=earlier)):
        context.note("cleared", str(attempt.key))
    elif was_cleared:
        cleared.remove(str(attempt.key), ticket)
        attempt.cleared = was_cleared  # Another gateway process may have started it.
    else:
        _note_not_started(context, attempt)


def _note_not_started(context: RunContext, attempt: RepairAttempt) -> None:
    if attempt.cleared:
        context.deps.cleared_fixes.remove(str(attempt.key), attempt.cleared)
    attempt.cleared = None
    context.run.fixes.pop(str(attempt.key), None)


def _accounted_for(context: RunContext, attempt: RepairAttempt, result: RepairResult, boot: str) -> RepairResult:
    """The result, unless it passes over a fix that another gateway process was told to start."""
    if attempt.cleared is None or result.fixed_in == str(attempt.key):
        return result
    if attempt.cleared.boot == boot:
        _note_not_started(context, attempt)
        return result
    detail = "the gateway that answers is not the one that was told to start the fix, and has no record of it"
    context.deps.store.alerts.send("gateway_changed", f"Case {context.case.number} goes to a person: {detail}.")
    return result.model_copy(update={"outcome": "unknown", "detail": detail})
