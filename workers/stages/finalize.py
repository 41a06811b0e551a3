"""The end of a run: store what the fleet remembers of the case, and when it looks again."""

import structlog

from shared.run.record import CaseState
from shared.run.transitions import Trigger
from shared.runtime.metrics import CASES, RUN_SECONDS
from workers.context import RunContext
from workers.decisions import remembering
from workers.desk_io import restores
from workers.gateway_io import fix_records
from workers.stages.offers import report_unrun

log = structlog.get_logger()


def close(context: RunContext, trigger: Trigger) -> None:
    """End a run that has done what it could of its plan."""
    run, case, now = context.run, context.case, context.clock()
    if run.ending == "retry":
        remembered = remembering.after_retry(run, case, context.deps.store.case_states.get(context.id), now)
    else:
        remembered = remembering.after_ending(run, case, assigned_away=context.is_assigned_away, now=now)
    look_at = remembering.look_at(run, case, remembered, context.deps.settings)
    fix_records.queue_reports(context)
    report_unrun(context)
    context.finish(trigger, remembered, look_at, failed=remembering.is_failed(run))
    CASES.labels(f"shadow_{run.ending}" if run.shadow else run.ending).inc()
    RUN_SECONDS.observe(now - run.started)
    request_ids = [each.fields["request_id"] for each in run.written]
    log.info("run_ended", ending=run.ending, shadow=run.shadow, requests=run.requests, request_ids=request_ids)


def leave_until(context: RunContext, why: str, look_at: float | None, *, may_hold_lease: bool = True) -> None:
    """End a run whose case is gone or another's, so that there is nothing to release."""
    run, now = context.run, context.clock()
    context.note("left", why)
    if run.written:
        run.conclude("released", why, run.plan)
    # As a retry, the case is read at that time and no sooner, and only the desk's marks are believed.
    remembered = CaseState(
        entry=run.entry,
        status="retry" if look_at else "left",
        at=now,
        checked=now,
        current=False,
        holds_lease=may_hold_lease and (run.claimed or context.case.state == "working"),
        note=why,
    )
    fix_records.queue_reports(context)
    context.finish(Trigger.LEFT, remembered, look_at)


def start_over(context: RunContext) -> None:
    """The desk was restored under this run. It holds no claim now, so write nothing, and read the case afresh."""
    read = context.run.view.read
    restores.announce(context, "was replaced or set back while the fleet worked it", known_at=read.at if read else 0)
    leave_until(context, "the desk was restored from a backup", context.clock(), may_hold_lease=False)
