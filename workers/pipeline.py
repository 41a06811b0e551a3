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


def advance(kit: Dependencies, case_id: int, fence: int) -> None:
    with suppress(RunLostError):
        held = kit.store.runs.begin(case_id, fence)
        job = RunContext(kit, held)
        run, stage = job.run, job.run.stage
        structlog.contextvars.bind_contextvars(case=run.entry.row.number, run=run.id, agent_id=run.agent_id)
        hold = kit.held[case_id] = (held.fence, time.monotonic())
        try:
            with STAGE_SECONDS.labels(stage).time():
                wait = _attempt(job, held.crashes)
            if not job.over:
                job.hand_on(min(wait, LONGEST_COUNTDOWN))
        except (RunLostError, RedisError):
            if not job.over:
                kit.interrupted.append(job)
            raise
        finally:
            if kit.held.get(case_id) == hold:
                del kit.held[case_id]
        if job.over:
            fix_records.report(job)
        if job.over or (stage == "claim" and run.stage != stage):
            kit.store.backlog.admit()


def restore_interrupted(kit: Dependencies) -> None:
    while kit.interrupted:
        job = kit.interrupted[0]
        try:
            kit.store.runs.abandon(job.id, job.fence)  # Redis still has it, and no worker died.
        except RunLostError:
            if job.run.claimed:
                job.restore()
        kit.interrupted.popleft()


def _attempt(job: RunContext, crashes: int) -> float:
    """Seconds until the next task, if there is to be one."""
    run = job.run
    try:
        if crashes >= MOST_CRASHES and not run.pending:
            run.failures = max(run.failures, finalize.MOST_FAILURES - 1)
            error_handling.fail(job, f"{crashes} workers died in `{run.stage}`")
        elif job.kit.settings.shadow and not run.shadow:
            finalize.leave_until(job, "the fleet went into shadow mode", job.clock() + run.lease_seconds + 1)
        else:
            WORK[run.stage](job)
    except UnavailableError as error:
        job.note("waiting", str(error))
        return max(error.wait, 0.2)
    except MissingFactError as error:
        error_handling.misread(job, error)
    except DeskRestoredError:
        finalize.start_over(job)
    except CaseChangedError:
        error_handling.judge_again(job)
    except (PersonSteppedInError, AssignedToHumanError) as error:
        _stand_back(job, refused=isinstance(error, AssignedToHumanError))
    except LeaseLostError:
        run.lease_lost = True
    except AlreadyClaimedError:
        # It may be a lease of the fleet's own, from before Redis was lost. By then it must have run out.
        finalize.leave_until(job, "another agent holds it", job.clock() + 60 * job.kit.desk.lease_minutes() + 1)
    except CaseNotFoundError:
        finalize.leave_until(job, "it no longer exists", None)
    except RunBlockedError as error:
        error_handling.give_back(job, str(error))
    except FleetError as error:
        error_handling.fail(job, str(error))
    except (RunLostError, RedisError):
        raise
    except Exception as error:
        # Only its kind and place: the message of an unforeseen error may quote the case.
        log.error("unexpected_error", kind=type(error).__name__, at=_place(error))
        error_handling.fail(job, f"internal error: {type(error).__name__}")
    return 0


def _stand_back(job: RunContext, *, refused: bool) -> None:
    lessons = job.kit.store.lessons
    if refused and not job.run.claimed and job.case.assignee == lessons.identity():
        lessons.forget_identity()  # The desk says that this is a person's name.
    if job.run.claimed:
        error_handling.stand_back(job)
    else:
        finalize.leave_until(job, "a person has it", None)


def _place(error: Exception) -> list[str]:
    return [f"{frame.filename}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__)]
