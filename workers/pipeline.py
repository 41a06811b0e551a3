"""One stage task: take the run, do its stage, and hand it on. Any task may arrive twice, late or never."""

import time
import traceback
from collections.abc import Callable
from contextlib import suppress

import structlog
from redis import RedisError

from shared.desk.errors import AlreadyClaimedError, AssignedToHumanError, CaseNotFoundError, LeaseLostError
from shared.desk.parsing.field_map import MissingFactError
from shared.errors import FleetError, RunBlockedError, UnavailableError
from shared.run.record import Stage
from shared.runtime.broker import LONGEST_COUNTDOWN
from shared.runtime.metrics import STAGE_SECONDS
from shared.store.cases.runs import RunLostError
from workers import error_handling
from workers.context import RunContext
from workers.dependencies import Dependencies
from workers.desk_io.conflicts import CaseChangedError, DeskRestoredError, PersonSteppedInError
from workers.gateway_io import fix_records
from workers.stages import analyse, claim, diagnose, execute, finalize

log = structlog.get_logger()
MOST_CRASHES = 3

WORK: dict[Stage, Callable[[RunContext], None]] = {
    "claim": claim.work,
    "analyse": analyse.work,
    "diagnose": diagnose.work,
    "resolve": execute.work,
    "escalate": execute.work,
    "park": execute.work,
}


def advance(deps: Dependencies, case_id: int, fence: int) -> None:
    with suppress(RunLostError):
        held = deps.store.runs.begin(case_id, fence)
        context = RunContext(deps, held)
        run, stage = context.run, context.run.stage
        structlog.contextvars.bind_contextvars(case=run.entry.row.number, run=run.id, agent_id=run.agent_id)
        hold = deps.held[case_id] = (held.fence, time.monotonic())
        try:
            with STAGE_SECONDS.labels(stage).time():
                wait = _attempt(context, held.crashes)
            if not context.over:
                context.enqueue_next(min(wait, LONGEST_COUNTDOWN))
        except (RunLostError, RedisError):
            if not context.over:
                deps.interrupted.append(context)
            raise
        finally:
            if deps.held.get(case_id) == hold:
                del deps.held[case_id]
        if context.over:
            fix_records.report(context)
        if context.over or (stage == "claim" and run.stage != stage):
            deps.store.backlog.admit()


def restore_interrupted(deps: Dependencies) -> None:
    while deps.interrupted:
        context = deps.interrupted[0]
        try:
            deps.store.runs.abandon(context.id, context.fence)  # Redis still has it, and no worker died.
        except RunLostError:
            if context.run.claimed:
                context.restore()
        deps.interrupted.popleft()


def _attempt(context: RunContext, crashes: int) -> float:
    """Seconds until the next task, if there is to be one."""
    run = context.run
    try:
        if crashes >= MOST_CRASHES and not run.pending:
            run.failures = max(run.failures, finalize.MOST_FAILURES - 1)
            error_handling.fail(context, f"{crashes} workers died in `{run.stage}`")
        elif context.deps.settings.shadow and not run.shadow:
            finalize.leave_until(context, "the fleet went into shadow mode", context.clock() + run.lease_seconds + 1)
        else:
            WORK[run.stage](context)
    except UnavailableError as error:
        context.note("waiting", str(error))
        return max(error.wait, 0.2)
    except MissingFactError as error:
        error_handling.misread(context, error)
    except DeskRestoredError:
        finalize.start_over(context)
    except CaseChangedError:
        error_handling.judge_again(context)
    except (PersonSteppedInError, AssignedToHumanError) as error:
        _stand_back(context, refused=isinstance(error, AssignedToHumanError))
    except LeaseLostError:
        run.lease_lost = True
    except AlreadyClaimedError:
        # It may be a lease of the fleet's own, from before Redis was lost. By then it must have run out.
        finalize.leave_until(
            context, "another agent holds it", context.clock() + 60 * context.deps.desk.lease_minutes() + 1
        )
    except CaseNotFoundError:
        finalize.leave_until(context, "it no longer exists", None)
    except RunBlockedError as error:
        error_handling.give_back(context, str(error))
    except FleetError as error:
        error_handling.fail(context, str(error))
    except (RunLostError, RedisError):
        raise
    except Exception as error:
        # Only its kind and place: the message of an unforeseen error may quote the case.
        log.error("unexpected_error", kind=type(error).__name__, at=_place(error))
        error_handling.fail(context, f"internal error: {type(error).__name__}")
    return 0


def _stand_back(context: RunContext, *, refused: bool) -> None:
    desk_traits = context.deps.store.desk_traits
    if refused and not context.run.claimed and context.case.assignee == desk_traits.identity():
        desk_traits.forget_identity()  # The desk says that this is a person's name.
    if context.run.claimed:
        error_handling.stand_back(context)
    else:
        finalize.leave_until(context, "a person has it", None)


def _place(error: Exception) -> list[str]:
    return [f"{frame.filename}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__)]
