"""Where a run goes when it cannot go straight on. Every way out releases the lease."""

import structlog

from shared.case import Ending
from shared.desk.parsing.field_map import MissingFactError
from shared.markers import Mark
from shared.runtime.metrics import FAILED_RUNS
from workers.context import MISREAD, RunContext
from workers.decisions import plans
from workers.gateway_io import fix_records
from workers.notes.wording import say
from workers.stages import execute, finalize
from workers.stages.analyse import JUDGED

log = structlog.get_logger()
MOST_ROUNDS = 3


def judge_again(context: RunContext) -> None:
    run = context.run
    context.note("changed", "a person or the requester changed the case")
    run.round, run.pending = run.round + 1, None
    run.proved_at, run.recheck = 0, None
    if run.round >= MOST_ROUNDS:
        run.errand = "restless"
    if run.round > 2 * MOST_ROUNDS:
        fail(context, "the case never stops changing")
    else:
        context.go_to("analyse")


def stand_back(context: RunContext) -> None:
    """A technician's name keeps the fleet away by itself. It may be the fleet's own new name, so no bar is left."""
    assigned = context.is_assigned_away
    if assigned and context.case.assignee_is_agent is None:
        context.deps.store.desk_traits.doubt_identity()
    reason = say(context.deps.settings.language, "stood_back")
    # Whoever stepped in must see what ran. If they take the case before it is written, an alert tells of it instead.
    may_write = not assigned and context.case.state == context.run.state and context.run.ending != "released"
    note = _fixes(context) if may_write else ""
    _release(context, "released", reason, "retry" if assigned else "released")
    if note:
        context.run.plan.insert(0, plans.comment(f"{note} {reason}"))


def _fixes(context: RunContext) -> str:
    """What to say of the fixes that the case does not show yet."""
    return fix_records.account(context.deps.settings.language, fix_records.unwritten(context.run))


def _marked(context: RunContext, mark: Ending, reason: str) -> str:
    return " ".join(filter(None, (str(Mark(mark, context.clock())), _fixes(context), reason)))


def give_back(context: RunContext, why: str) -> None:
    context.run.delays += 1
    _retry(context, why)


def _retry(context: RunContext, why: str) -> None:
    _release(context, "retry", say(context.deps.settings.language, "retry", why), "retry")


def fail(context: RunContext, why: str) -> None:
    run, store = context.run, context.deps.store
    log.warning("run_failed", why=why)
    context.note("failed", why)
    if run.plan and run.plan[0].operation == "release":
        return finalize.close(context)  # All else is written, and a release that cannot be made runs out by itself.
    last_resort = "last_resort" in run.corrected
    if not last_resort:
        FAILED_RUNS.inc()
        run.failures += 1
    if last_resort:
        number = run.entry.row.number
        store.alerts.send("case_stuck", f"Case {number} fails, and cannot be escalated either: {why}.")
    elif run.failures >= finalize.MOST_FAILURES and not run.shadow and _may_escalate(context):
        return _escalate(context, why)
    return _retry(context, why)


def misread(context: RunContext, error: MissingFactError) -> None:
    """One odd case holds up no other. Several in a row are a shape that needs mapping."""
    store = context.deps.store
    store.redis.sadd(MISREAD, context.id)
    if store.redis.scard(MISREAD) >= 3:
        store.halts.begin("fields", f"No case is claimed: {error}")
    else:
        store.alerts.send("fields", f"A case cannot be read: {error}")
    # Until a case has been read well, nothing is written.
    (fail if store.redis.exists(JUDGED) and "fields" not in store.halts.current() else give_back)(
        context, f"`{error.fact}`?"
    )


def _may_escalate(context: RunContext) -> bool:
    """A case that could never be read is claimed unread only if the poll showed it as nobody's."""
    row = context.run.entry.row
    return context.run.claimed or context.seen is not None or (row.state in ("new", "open") and not row.assignee)


def _escalate(context: RunContext, why: str) -> None:
    run = context.run
    reason = say(context.deps.settings.language, "gave_up", why)
    run.corrected.append("last_resort")
    if not run.claimed:
        run.lease_lost, run.state = True, context.case.state
    group = run.briefing.group if run.briefing else None
    execute.adopt(context, "escalated", reason, [plans.escalate(_marked(context, "escalated", reason), group)])


def _release(context: RunContext, ending: Ending, reason: str, mark: Ending) -> None:
    run = context.run
    # A claim that was never answered may have been granted.
    holds = run.may_hold_lease = run.claimed or bool(run.pending and run.pending.write.operation == "claim")
    execute.adopt(context, ending, reason, [plans.release(_marked(context, mark, reason))] if holds else [])
