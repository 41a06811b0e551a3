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


def close(job: RunContext) -> None:
    run, now = job.run, job.clock()
    ending = run.ending or "released"
    undone = "undone" in run.corrected
    question = run.verdict.text if isinstance(run.verdict, Question) and ending == "waiting" else ""
    # A run that failed has acted on nothing that it read.
    heard = job.kit.store.standings.get(job.id) if ending == "retry" else None
    standing = CaseState(
        entry=run.entry,
        status="shadow" if run.shadow and ending != "retry" else "released" if undone else ending,
        at=now,
        checked=now,
        current=run.released if ending == "retry" else run.version is not None,
        comments=heard.comments if heard else 0 if ending == "retry" else len(job.case.comments),
        words=heard.words if heard else words(job.case),
        least_version=restores.least_version(job),
        read_updated=job.case.updated if run.written else None,
        errand=run.errand,
        was_waiting=run.was_waiting,
        waived=run.waived,
        awaits_runbook=run.awaits_runbook if ending == "retry" else None,
        said=run.said if ending == "retry" else [],
        holds_lease=not run.released and (run.may_hold_lease or bool(heard and heard.holds_lease)),
        failures=run.failures,
        delays=run.delays,
        note="The desk's `release` undid its state." if undone else question or run.reason,
        question_sent=ending == "waiting" and (job.case.public_allowed or run.was_waiting),
    )
    if run.written:
        standing = standing.with_row(
            version=run.version, updated=None, state="waiting" if run.state == "waiting" else "open"
        )
    if ending == "released" and (job.is_assigned_away or not run.released) and not run.shadow:
        # A technician took it, and it has no mark of a hand-over. If they give it back, it is a case like any other.
        standing = standing.with_row(version=None).model_copy(update={"status": "left", "current": False})
    failed = undone or (run.failures >= MOST_FAILURES and ending in ("retry", "escalated"))
    job.finish(standing, _look_at(job, standing), failed=failed)
    CASES.labels(f"shadow_{ending}" if run.shadow else ending).inc()
    RUN_SECONDS.observe(now - run.started)
    request_ids = [each.fields["request_id"] for each in run.written]
    log.info("run_ended", ending=ending, shadow=run.shadow, requests=run.requests, request_ids=request_ids)


def leave_until(job: RunContext, why: str, look_at: float | None, *, may_hold_lease: bool = True) -> None:
    """The case is gone or another agent has it, so there is nothing to release."""
    job.note("left", why)
    if job.run.written:
        job.run.ending, job.run.reason = "released", why
    now = job.clock()
    # As a retry, the case is read at that time and no sooner, and only the desk's marks are believed.
    standing = CaseState(
        entry=job.run.entry,
        status="retry" if look_at else "left",
        at=now,
        checked=now,
        current=False,
        holds_lease=may_hold_lease and (job.run.claimed or job.case.state == "working"),
        note=why,
    )
    job.finish(standing, look_at)


def start_over(job: RunContext) -> None:
    """The desk was restored under this run. It holds no claim now, so write nothing, and read the case afresh."""
    restores.announce(job, "was replaced or set back while the fleet worked it", known_at=job.run.read_at)
    leave_until(job, "the desk was restored from a backup", job.clock(), may_hold_lease=False)


def _look_at(job: RunContext, standing: CaseState) -> float | None:
    settings = job.kit.settings
    if standing.status in ("waiting", "approval"):
        return next_look(job.case, standing.at, standing.at, settings)
    if standing.status != "retry":
        return None
    if standing.awaits_runbook:
        return standing.at + GATEWAY_LOOK_SECONDS
    # A case that cannot even be escalated is never dropped, only tried less often.
    doublings = max(standing.failures - MOST_FAILURES, standing.delays - 1, 0)
    backoff = max(3 * settings.poll_seconds, 3) * 2 ** min(doublings, 12)
    return standing.at + min(float(backoff), LONGEST_BACKOFF_SECONDS)
