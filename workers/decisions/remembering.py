"""What the fleet remembers of a case when a run ends, and when it looks at the case again."""

from typing import Literal

from judgement.advice import has_written
from shared.case import WAITS, Case, Ending, Row
from shared.run.record import CaseState, Run
from shared.settings import Settings
from shared.verdict import Question
from workers.decisions import offers, waits
from workers.decisions.eligibility import Leave, next_look
from workers.decisions.situation import Situation
from workers.decisions.thread import text_digest

LONGEST_BACKOFF_SECONDS = 900
GATEWAY_LOOK_SECONDS = 5


def after_leaving(facts: Situation, decision: Leave, polled: Row) -> CaseState:
    """The case was read and not taken."""
    case, mark, earlier = facts.case, facts.in_force, facts.case_state
    remembered = CaseState(
        entry=facts.entry,
        status=decision.status,
        at=mark.at if mark and mark.ending == decision.status else facts.now,
        checked=facts.now,
        current=polled.version is not None or polled.updated == case.updated,
        comments=len(case.comments),
        words=text_digest(case),
        note=decision.why,
        noted_wait=facts.noted_wait if decision.status in WAITS else "",
        offer=facts.offer if decision.status == "escalated" else None,
    )
    if decision.is_passed_on:
        note = earlier.note if earlier else decision.why
        return remembered.model_copy(update={"at": facts.now, "question_sent": True, "note": note})
    if earlier and earlier.status == decision.status:
        kept = {"waived": earlier.waived, "note": earlier.note, "question_sent": earlier.question_sent}
        return remembered.model_copy(update=kept)
    # The fleet has no record of leaving it so, and takes what it can from its own last note.
    told = [each for each in case.comments if each.by == "fleet" and f"[kleefleet:{decision.status}" in each.text]
    if told:
        return remembered.model_copy(update={"note": told[-1].text, "question_sent": has_written(case)})
    return remembered


def after_retry(run: Run, case: Case, earlier: CaseState | None, now: float) -> CaseState:
    """The run failed or was blocked. It has acted on nothing that it read, so `earlier` still says what was heard."""
    held_before = earlier is not None and earlier.holds_lease
    answer = run.entry.answer or (earlier.entry.answer if earlier and earlier.status == "retry" else None)
    carried = {
        "entry": run.entry.model_copy(update={"answer": answer}),
        "current": run.lease.is_released,
        "comments": earlier.comments if earlier else 0,
        "words": earlier.words if earlier else text_digest(case),
        "noted_wait": run.terms.noted_wait,
        "said": run.outbox.said,
        "before_fix": run.repairs.before_fix,
        "awaits_runbook": run.attempts.awaits_runbook,
        "awaits_gateway_since": run.attempts.awaits_gateway_since,
        "awaits_for_thread": run.attempts.awaits_for_thread,
        "holds_lease": run.lease.may_stand or (held_before and not run.lease.is_released),
    }
    return _after_any(run, case, "retry", now).model_copy(update=carried)


def after_ending(run: Run, case: Case, *, assigned_away: bool, now: float) -> CaseState:
    """The run has carried out its plan, or in shadow mode only made it."""
    ending = run.ending or "released"
    if run.shadow:
        return _after_any(run, case, "shadow", now)
    if run.conclusion and run.conclusion.undone:
        undone = _after_any(run, case, "released", now)
        return undone.model_copy(update={"note": "The desk's `release` undid its state."})
    remembered = _after_any(run, case, ending, now)
    if ending == "released" and (assigned_away or not run.lease.is_released):
        # A technician took it, and it has no mark of a hand-over. If they give it back, it is a case like any other.
        left = {"status": "left", "current": False, "holds_lease": run.lease.may_stand}
        return remembered.with_row(version=None).model_copy(update=left)
    return remembered


def _after_any(run: Run, case: Case, status: Ending | Literal["shadow"], now: float) -> CaseState:
    has_asked = run.ending == "waiting"
    remembered = CaseState(
        entry=run.entry,
        status=status,
        at=now,
        checked=now,
        read_at=run.view.read.at if run.view.read else 0,
        current=run.view.version is not None,
        comments=len(case.comments),
        words=text_digest(case),
        least_version=least_version(case, run),
        hand_over=run.terms.hand_over,
        was_waiting=run.terms.was_waiting,
        waived=run.terms.waived,
        noted_wait=waits.of_result(run.ending, run.repair),
        failures=run.attempts.failures,
        hopeless=run.attempts.hopeless,
        delays=run.attempts.delays,
        note=run.verdict.text if has_asked and isinstance(run.verdict, Question) else run.reason,
        question_sent=has_asked and (case.public_allowed or run.terms.was_waiting),
        offer=run.conclusion.offer if run.conclusion and status == "escalated" else None,
    )
    if not run.written:
        return remembered
    state = "waiting" if run.view.state == "waiting" else "open"
    written = remembered.with_row(version=run.view.version, updated=None, state=state)
    return written.model_copy(update={"read_updated": case.updated})


def least_version(case: Case, run: Run) -> int | None:
    """The version last read, plus those of the run's writes since that any desk counts: the changes of state."""
    if not run.subject and run.view.read is None:
        return None  # Only a poll has shown the case.
    if case.version is None:
        return None
    writes = run.view.writes_since_read
    claimed = "claim" in writes and case.state in ("new", "open")
    ended = "changeStatus" in writes or "escalate" in writes
    return case.version + claimed + ended


def is_failed(run: Run) -> bool:
    """Whether the case belongs on the list of those that the fleet could not finish."""
    if run.conclusion and run.conclusion.undone:
        return True
    return run.attempts.is_exhausted and run.ending in ("retry", "escalated")


def look_at(run: Run, case: Case, remembered: CaseState, settings: Settings) -> float | None:
    """When to read the case again even if no poll shows a change."""
    if remembered.status in WAITS:
        return next_look(case, remembered.at, remembered.at, settings)
    if remembered.status == "escalated" and remembered.offer:
        return offers.next_look(remembered.at, remembered.at)
    if remembered.status != "retry":
        return None
    if remembered.awaits_runbook:
        return remembered.at + GATEWAY_LOOK_SECONDS
    # A case that cannot even be escalated is never dropped, only tried less often.
    doublings = max(run.attempts.failures_past_limit, run.attempts.delays - 1)
    backoff = max(3 * settings.poll_seconds, 3) * 2 ** min(doublings, 12)
    return remembered.at + min(float(backoff), LONGEST_BACKOFF_SECONDS)
