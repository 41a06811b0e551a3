"""One stage task: take the run, do its stage, and hand it on. Any task may arrive twice, late or never."""

import time
import traceback
from collections.abc import Callable
from contextlib import suppress

import structlog
from redis import RedisError

from shared.broker import LONGEST_COUNTDOWN
from shared.desk_errors import DropCaseError, LeaveToPersonError, PickAnotherError, ReclaimError
from shared.errors import FleetError, GiveBackError, TryLaterError
from shared.fields import MapFieldError
from shared.metrics import STAGE_SECONDS
from shared.run import Stage
from shared.runs import StopWorkingError
from workers import analysis, claiming, closing, diagnosis, endings, fix_records, setbacks
from workers.job import Job
from workers.kit import Kit
from workers.rereading import DeskRestoredError, JudgeAgainError, StandBackError

log = structlog.get_logger()
MOST_CRASHES = 3

WORK: dict[Stage, Callable[[Job], None]] = {
    "claim": claiming.work,
    "analyse": analysis.work,
    "diagnose": diagnosis.work,
    "resolve": endings.work,
    "escalate": endings.work,
    "park": endings.work,
}


def advance(kit: Kit, case_id: int, fence: int) -> None:
    with suppress(StopWorkingError):
        held = kit.store.runs.begin(case_id, fence)
        job = Job(kit, held)
        run, stage = job.run, job.run.stage
        structlog.contextvars.bind_contextvars(case=run.entry.row.number, run=run.id, agent_id=run.agent_id)
        hold = kit.held[case_id] = (held.fence, time.monotonic())
        try:
            with STAGE_SECONDS.labels(stage).time():
                wait = _attempt(job, held.crashes)
            if not job.over:
                job.hand_on(min(wait, LONGEST_COUNTDOWN))
        except (StopWorkingError, RedisError):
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


def restore_interrupted(kit: Kit) -> None:
    while kit.interrupted:
        job = kit.interrupted[0]
        try:
            kit.store.runs.abandon(job.id, job.fence)  # Redis still has it, and no worker died.
        except StopWorkingError:
            if job.run.claimed:
                job.restore()
        kit.interrupted.popleft()


def _attempt(job: Job, crashes: int) -> float:
    """Seconds until the next task, if there is to be one."""
    run = job.run
    try:
        if crashes >= MOST_CRASHES and not run.pending:
            run.failures = max(run.failures, closing.MOST_FAILURES - 1)
            setbacks.fail(job, f"{crashes} workers died in `{run.stage}`")
        elif job.kit.settings.shadow and not run.shadow:
            closing.leave_until(job, "the fleet went into shadow mode", job.clock() + run.lease_seconds + 1)
        else:
            WORK[run.stage](job)
    except TryLaterError as error:
        job.note("waiting", str(error))
        return max(error.wait, 0.2)
    except MapFieldError as error:
        setbacks.misread(job, error)
    except DeskRestoredError:
        closing.start_over(job)
    except JudgeAgainError:
        setbacks.judge_again(job)
    except (StandBackError, LeaveToPersonError) as error:
        _stand_back(job, refused=isinstance(error, LeaveToPersonError))
    except ReclaimError:
        run.lease_lost = True
    except PickAnotherError:
        # It may be a lease of the fleet's own, from before Redis was lost. By then it must have run out.
        closing.leave_until(job, "another agent holds it", job.clock() + 60 * job.kit.desk.lease_minutes() + 1)
    except DropCaseError:
        closing.leave_until(job, "it no longer exists", None)
    except GiveBackError as error:
        setbacks.give_back(job, str(error))
    except FleetError as error:
        setbacks.fail(job, str(error))
    except (StopWorkingError, RedisError):
        raise
    except Exception as error:
        # Only its kind and place: the message of an unforeseen error may quote the case.
        log.error("unexpected_error", kind=type(error).__name__, at=_place(error))
        setbacks.fail(job, f"internal error: {type(error).__name__}")
    return 0


def _stand_back(job: Job, *, refused: bool) -> None:
    lessons = job.kit.store.lessons
    if refused and not job.run.claimed and job.case.assignee == lessons.identity():
        lessons.forget_identity()  # The desk says that this is a person's name.
    if job.run.claimed:
        setbacks.stand_back(job)
    else:
        closing.leave_until(job, "a person has it", None)


def _place(error: Exception) -> list[str]:
    return [f"{frame.filename}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__)]
