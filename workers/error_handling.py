"""Where a run goes when its stage raises an error. Every way out releases the lease."""

import traceback

import structlog

from shared.case import Ending
from shared.desk.errors import AlreadyClaimedError, AssignedToHumanError, CaseNotFoundError, LeaseLostError
from shared.desk.parsing.field_map import MissingFactError
from shared.errors import FleetError, RunBlockedError, UnavailableError
from shared.locales import translate
from shared.run.transitions import Trigger
from shared.run.writes import AddComment, Escalate, Release, Write
from shared.runtime.metrics import FAILED_RUNS
from shared.store.desk import reads
from workers.context import RunContext
from workers.errors import CaseChangedError, DeskRestoredError, PersonSteppedInError
from workers.gateway_io import fix_records
from workers.stages import finalize

log = structlog.get_logger()
MOST_ROUNDS = 3
MOST_MISREAD = 3


def handle(context: RunContext, error: Exception) -> float:
    """Act on the first kind that fits. Returns the seconds until the run's next task."""
    match error:
        case UnavailableError():  # The run stays in its stage.
            context.note("waiting", str(error))
            return max(error.wait, 0.2)
        case LeaseLostError():  # Likewise.
            context.run.lease.require()
        case MissingFactError():
            _misread(context, error)
        case DeskRestoredError():
            finalize.start_over(context)
        case CaseChangedError():
            _judge_again(context)
        case PersonSteppedInError() | AssignedToHumanError():
            _yield_to_person(context, refused=isinstance(error, AssignedToHumanError))
        case AlreadyClaimedError():
            # It may be a lease of the fleet's own, from before Redis was lost. By then it must have run out.
            lease_over = context.clock() + 60 * context.deps.desk.lease_minutes() + 1
            finalize.leave_until(context, "another agent holds it", lease_over)
        case CaseNotFoundError():
            finalize.leave_until(context, "it no longer exists", None)
        case RunBlockedError():
            _give_back(context, str(error))
        case FleetError():
            fail(context, str(error))
        case _:
            # Only its kind and place: the message of an unforeseen error may quote the case.
            place = [f"{frame.filename}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__)]
            log.error("unexpected_error", kind=type(error).__name__, at=place)
            fail(context, f"internal error: {type(error).__name__}")
    return 0


def fail(context: RunContext, why: str) -> None:
    """Count a failure. The case is tried again later, or escalated once it has had all its attempts."""
    run, attempts = context.run, context.run.attempts
    log.warning("run_failed", why=why)
    context.note("failed", why)
    if isinstance(run.next_write, Release):
        # All else is written, and a release that cannot be made runs out by itself.
        finalize.close(context, Trigger.RELEASE_FAILED)
        return
    if attempts.giving_up:
        message = f"Case {run.entry.row.number} fails, and cannot be escalated either: {why}."
        context.deps.store.alerts.send("case_stuck", message)
        _retry(context, Trigger.FAILED, why)
        return
    FAILED_RUNS.inc()
    attempts.count_failure()
    if attempts.is_exhausted and not run.shadow and _may_escalate(context):
        _give_up(context, why)
    else:
        _retry(context, Trigger.FAILED, why)


def _may_escalate(context: RunContext) -> bool:
    """A case that could never be read is claimed unread only if the poll showed it as nobody's."""
    if context.run.claimed or context.seen is not None:
        return True
    row = context.run.entry.row
    return row.state in ("new", "open") and not row.assignee


def _give_up(context: RunContext, why: str) -> None:
    run = context.run
    run.attempts.give_up()
    if not run.claimed:
        run.lease.require()
        run.view.expect_state(context.case.state)
    reason = translate(context.language, "note.gave_up", cause=why)
    group = run.briefing.group if run.briefing else None
    escalate = Escalate(reason=_marked(context, "escalated", reason), group_id=group)
    context.conclude(Trigger.GAVE_UP, "escalated", reason, [escalate])


def _give_back(context: RunContext, why: str) -> None:
    """The case is tried again later, and this run does not count against it."""
    context.run.attempts.count_delay()
    _retry(context, Trigger.BLOCKED, why)


def _retry(context: RunContext, trigger: Trigger, why: str) -> None:
    run, reason = context.run, translate(context.language, "note.retry", cause=why)
    if run.outbox.is_claiming:
        run.lease.abandon_claim()
    plan: list[Write] = [Release(reason=_marked(context, "retry", reason))] if run.lease.may_stand else []
    context.conclude(trigger, "retry", reason, plan)


def _misread(context: RunContext, error: MissingFactError) -> None:
    """One odd case holds up no other. Several in a row are a shape that needs mapping."""
    store, why = context.deps.store, f"`{error.fact}`?"
    if reads.count_misread(store.redis, context.id) >= MOST_MISREAD:
        store.halts.begin("fields", f"No case is claimed: {error}")
    else:
        store.alerts.send("fields", f"A case cannot be read: {error}")
    if reads.last_judged(store.redis) and "fields" not in store.halts.current():
        fail(context, why)
    else:
        _give_back(context, why)  # Until a case has been read well, nothing is written.


def _judge_again(context: RunContext) -> None:
    run = context.run
    context.note("changed", "a person or the requester changed the case")
    run.begin_round()
    if run.judgement.round >= MOST_ROUNDS:
        run.hand_over("restless")
    if run.judgement.round > 2 * MOST_ROUNDS:
        fail(context, "the case never stops changing")
    else:
        context.move(Trigger.CASE_CHANGED)


def _yield_to_person(context: RunContext, *, refused: bool) -> None:
    if context.run.claimed:
        _stand_back(context)
        return
    desk_traits = context.deps.store.desk_traits
    if refused and context.case.assignee == desk_traits.identity():
        desk_traits.forget_identity()  # The desk says that this is a person's name.
    finalize.leave_until(context, "a person has it", None)


def _stand_back(context: RunContext) -> None:
    """Release a case that a person has stepped into."""
    run, assigned = context.run, context.is_assigned_away
    if assigned and context.case.assignee_is_agent is None:
        context.deps.store.desk_traits.doubt_identity()
    reason = translate(context.language, "note.stood_back")
    # A technician's name keeps the fleet away by itself. It may be the fleet's own new name, so no bar is left.
    plan: list[Write] = [Release(reason=_marked(context, "retry" if assigned else "released", reason))]
    # Whoever stepped in must see what ran. If they take the case before it is written, an alert tells of it instead.
    may_write = not assigned and context.case.state == run.view.state and run.ending != "released"
    if may_write and (fixes := _unwritten_fixes(context)):
        plan.insert(0, AddComment(message=f"{fixes} {reason}"))
    context.conclude(Trigger.PERSON_STEPPED_IN, "released", reason, plan)


def _marked(context: RunContext, mark: Ending, reason: str) -> str:
    return " ".join(filter(None, (str(context.new_mark(mark)), _unwritten_fixes(context), reason)))


def _unwritten_fixes(context: RunContext) -> str:
    return fix_records.account(context.language, fix_records.unwritten(context.run).values())
