"""What a run adds to the monthly report's ledger. It is written in the step that ends the run, so exactly once."""

from collections.abc import Iterator

from shared.case import Case, Ending
from shared.run.record import Run
from shared.store.cases.runs import Command
from shared.store.connection import Redis
from shared.store.report.entries import Handling, Reopening, Resolution
from shared.store.report.ledger import Ledger
from shared.verdict import Referral

SUBJECT_LENGTH = 100
LEFT_TO_A_TECHNICIAN: tuple[Ending, ...] = ("escalated", "released", "unclear")


def record_run(redis: Redis, run: Run, case: Case, now: float) -> Iterator[Command]:
    if run.shadow or not run.ending:
        return
    ledger, number = Ledger(redis), run.entry.row.number
    earlier = ledger.handled.find([number]).get(number) or Handling(name=number, at=now, ending=run.ending)
    handling = handling_after(earlier, run, case)
    yield from ledger.handled.record(handling)
    if run.ending == "resolved":
        resolution = Resolution(name=number, at=now, runbook=handling.runbook, had_technician=handling.had_technician)
        yield from ledger.resolved.record(resolution)


def record_reopening(redis: Redis, number: str, now: float) -> Iterator[Command]:
    return Ledger(redis).reopened.record(Reopening(name=number, at=now))


def handling_after(earlier: Handling, run: Run, case: Case) -> Handling:
    fits_no_runbook = isinstance(run.verdict, Referral) and run.verdict.reason == "no_runbook"
    chosen = run.briefing.group if run.briefing else None
    was_routed = run.ending == "escalated" and chosen is not None and chosen == run.group
    return earlier.model_copy(
        update={
            "ending": run.ending,
            "runbook": getattr(run.verdict, "runbook", None) or earlier.runbook,
            "had_technician": earlier.had_technician or _has_technician(run, case),
            "routed": chosen if was_routed else earlier.routed,
            "subject": run.subject[:SUBJECT_LENGTH] if fits_no_runbook else "",
            "usd": earlier.usd + run.usage.usd,
            "model_calls": earlier.model_calls + run.usage.calls,
            "requests": earlier.requests + run.requests,
        }
    )


def _has_technician(run: Run, case: Case) -> bool:
    """An approval does not count: it is a decision that the work would have needed in any case."""
    stepped_in = run.entry.requeued or run.entry.answer is not None
    has_written = any(comment.by == "technician" for comment in case.comments)
    return stepped_in or has_written or run.ending in LEFT_TO_A_TECHNICIAN
