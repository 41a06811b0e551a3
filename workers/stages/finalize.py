"""The end of a run: what the fleet remembers of the case, and when it looks again."""

import structlog

from shared.run.record import CaseState
from shared.runtime.metrics import CASES, RUN_SECONDS
from shared.verdict import Question
from workers.context import RunContext
from workers.decisions.eligibility import next_look, words
from workers.desk_io import restores

log = structlog.get_logger()
MOST_FAILURES = 3
LONGEST_BACKOFF_SECONDS = 900
GATEWAY_LOOK_SECONDS = 5


def close(context: RunContext) -> None:
    run, now = context.run, context.clock()
    ending = run.ending or "released"
    undone = "undone" in run.corrected
    question = run.verdict.text if isinstance(run.verdict, Question) and ending == "waiting" else ""
    # A run that failed has acted on nothing that it read.
    heard = context.deps.store.case_states.get(context.id) if ending == "retry" else None
    case_state = CaseState(
        entry=run.entry,
        status="shadow" if run.shadow and ending != "retry" else "released" if undone else ending,
        at=now,
        checked=now,
        current=run.released if ending == "retry" else run.version is not None,
        comments=heard.comments if heard else 0 if ending == "retry" else len(context.case.comments),
        words=heard.words if heard else words(context.case),
        least_version=restores.least_version(context),
        read_updated=context.case.updated if run.written else None,
        errand=run.errand,
        was_waiting=run.was_waiting,
        waived=run.waived,
        awaits_runbook=run.awaits_runbook if ending == "retry" else None,
        said=run.said if ending == "retry" else [],
        holds_lease=not run.released and (run.may_hold_lease or bool(heard and heard.holds_lease)),
        failures=run.failures,
        delays=run.delays,
        note="The desk's `release` undid its state." if undone else question or run.reason,
        question_sent=ending == "waiting" and (context.case.public_allowed or run.was_waiting),
    )
    if run.written:
        case_state = case_state.with_row(
            version=run.version, updated=None, state="waiting" if run.state == "waiting" else "open"
        )
    if ending == "released" and (context.is_assigned_away or not run.released) and not run.shadow:
        # A technician took it, and it has no mark of a hand-over. If they give it back, it is a case like any other.
        case_state = case_state.with_row(version=None).model_copy(update={"status": "left", "current": False})
    failed = undone or (run.failures >= MOST_FAILURES and ending in ("retry", "escalated"))
    context.finish(case_state, _look_at(context, case_state), failed=failed)
    CASES.labels(f"shadow_{ending}" if run.shadow else ending).inc()
    RUN_SECONDS.observe(now - run.started)
    request_ids = [each.fields["request_id"] for each in run.written]
    log.info("run_ended", ending=ending, shadow=run.shadow, requests=run.requests, request_ids=request_ids)


def leave_until(context: RunContext, why: str, look_at: float | None, *, may_hold_lease: bool = True) -> None:
    """The case is gone or another agent has it, so there is nothing to release."""
    context.note("left", why)
    if context.run.written:
        context.run.ending, context.run.reason = "released", why
    now = context.clock()
    # As a retry, the case is read at that time and no sooner, and only the desk's marks are believed.
    case_state = CaseState(
        entry=context.run.entry,
        status="retry" if look_at else "left",
        at=now,
        checked=now,
        current=False,
        holds_lease=may_hold_lease and (context.run.claimed or context.case.state == "working"),
        note=why,
    )
    context.finish(case_state, look_at)


def start_over(context: RunContext) -> None:
    """The desk was restored under this run. It holds no claim now, so write nothing, and read the case afresh."""
    restores.announce(context, "was replaced or set back while the fleet worked it", known_at=context.run.read_at)
    leave_until(context, "the desk was restored from a backup", context.clock(), may_hold_lease=False)


def _look_at(context: RunContext, case_state: CaseState) -> float | None:
    settings = context.deps.settings
    if case_state.status in ("waiting", "approval"):
        return next_look(context.case, case_state.at, case_state.at, settings)
    if case_state.status != "retry":
        return None
    if case_state.awaits_runbook:
        return case_state.at + GATEWAY_LOOK_SECONDS
    # A case that cannot even be escalated is never dropped, only tried less often.
    doublings = max(case_state.failures - MOST_FAILURES, case_state.delays - 1, 0)
    backoff = max(3 * settings.poll_seconds, 3) * 2 ** min(doublings, 12)
    return case_state.at + min(float(backoff), LONGEST_BACKOFF_SECONDS)
