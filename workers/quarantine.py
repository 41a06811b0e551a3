"""Finding the case that kills workers, among the many that die with it.

A death counts against every run that the process had in hand, and they are all revived together. So a worker takes
the runs that have seen several deaths one at a time, and only the one that is still there when it dies again is blamed.
"""

from collections.abc import Callable

from workers import error_handling
from workers.context import RunContext

SUSPECT_AFTER_CRASHES = 2
MOST_CRASHES = 4
WAIT_SECONDS = 1


def is_suspect(context: RunContext) -> bool:
    """A write that may have reached the desk is always settled first."""
    return context.held.crashes >= SUSPECT_AFTER_CRASHES and not context.run.outbox.pending


def work(context: RunContext, do_stage: Callable[[RunContext], None]) -> float:
    """Do a suspect's stage, put it off, or give the case up. Returns the seconds until its next task."""
    run, crashes, lock = context.run, context.held.crashes, context.deps.quarantine
    if crashes >= MOST_CRASHES:
        run.attempts.rule_out_retries()
        error_handling.fail(context, f"{crashes} workers died in `{run.stage}`")
        return 0
    if not lock.acquire(blocking=False):
        context.held.keep_crashes()
        return WAIT_SECONDS
    try:
        do_stage(context)
    finally:
        lock.release()
    return 0
