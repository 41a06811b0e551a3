"""A case's life in a worker. Read this first.

The scheduler puts a case in the backlog, and it is admitted as a run. Each stage of the run is then one task:

    claim      read the case, decide whether it is the fleet's, and take its lease        stages/claim.py
    analyse    an engine gives a verdict                                                  stages/analyse.py
    diagnose   the gateway repairs, or the engine briefs; that gives an ending and a plan stages/diagnose.py
    resolve, escalate or park
               send the plan's writes                                                     stages/execute.py
               give the lease back                                                        stages/release.py
               remember how the case was left                                             stages/finalize.py

shared/run/transitions.py has every move between stages, and error_handling.py says what each error does to a run.
A task comes through Celery, or straight from the one before it (relay.py). It may arrive twice, late or never.
"""

import time
from collections.abc import Callable
from contextlib import suppress

import structlog

from shared.run.transitions import Stage
from shared.runtime.metrics import STAGE_SECONDS
from shared.store.broker import LONGEST_COUNTDOWN
from shared.store.cases.runs import RunLostError
from shared.store.connection import StoreError
from workers import error_handling, quarantine
from workers.context import RunContext
from workers.dependencies import Dependencies, InterruptedRun
from workers.gateway_io import fix_records
from workers.stages import analyse, claim, diagnose, execute, finalize

log = structlog.get_logger()

WORK: dict[Stage, Callable[[RunContext], None]] = {
    "claim": claim.work,
    "analyse": analyse.work,
    "diagnose": diagnose.work,
    "resolve": execute.work,
    "escalate": execute.work,
    "park": execute.work,
}


def advance(deps: Dependencies, case_id: int, fence: int) -> None:
    """One task: take the run, do its stage, and hand it on."""
    with suppress(RunLostError):
        context = RunContext(deps, deps.store.runs.begin(case_id, fence))
        run, stage = context.run, context.run.stage
        structlog.contextvars.bind_contextvars(case=run.entry.row.number, run=run.id, agent_id=run.agent_id)
        _work_and_hand_on(context)
        if context.over:
            fix_records.report(context)
        if context.over or (stage == "claim" and run.stage != stage):
            deps.store.backlog.admit()


def _work_and_hand_on(context: RunContext) -> None:
    deps, fence = context.deps, context.held.fence
    hold = deps.held[context.id] = (fence, time.monotonic())
    try:
        with STAGE_SECONDS.labels(context.run.stage).time():
            wait = _work(context)
        if not context.over:
            context.enqueue_next(min(wait, LONGEST_COUNTDOWN))
    except (RunLostError, StoreError):
        if not context.over:
            deps.interrupted.append(InterruptedRun(fence, context.run, context.case))
        raise
    finally:
        if deps.held.get(context.id) == hold:
            del deps.held[context.id]


def _work(context: RunContext) -> float:
    """Do the stage. Returns the seconds until the next task, if there is to be one."""
    try:
        if quarantine.is_suspect(context):
            return quarantine.work(context, _do_stage)
        _do_stage(context)
    except (RunLostError, StoreError):
        raise
    except Exception as error:
        return error_handling.handle(context, error)
    return 0


def _do_stage(context: RunContext) -> None:
    run = context.run
    if context.deps.settings.shadow and not run.shadow:
        finalize.leave_until(context, "the fleet went into shadow mode", context.clock() + run.lease.seconds + 1)
    else:
        WORK[run.stage](context)


def restore_interrupted(deps: Dependencies) -> None:
    """Get the runs whose tasks lost Redis going again, now that it answers."""
    while deps.interrupted:
        interrupted = deps.interrupted[0]
        try:
            deps.store.runs.abandon(interrupted.case.id, interrupted.fence)  # Redis still has it, and no worker died.
        except RunLostError:
            if interrupted.run.claimed:
                _put_back(deps, interrupted)
        deps.interrupted.popleft()


def _put_back(deps: Dependencies, interrupted: InterruptedRun) -> None:
    """So that the case need not wait for its lease to run out, if Redis has lost its run."""
    _, run, case = interrupted
    case_state = deps.store.case_states.get(case.id)
    if case_state and case_state.checked >= run.started:
        return  # It was not lost: another task has finished it.
    with suppress(RunLostError):
        deps.store.runs.put_back(run, case)
        log.info("run_restored", case=case.number, run=run.id)
