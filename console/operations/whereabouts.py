"""Where a case is now, in a word and in a sentence. No clock, Redis or network in here."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from console.words import ENGLISH, Words
from shared.case import Ending, Row
from shared.run.record import CaseState, Run

CaseStatus = Ending | Literal["working", "queued", "left", "shadow", "unseen"]


class Whereabouts(NamedTuple):
    status: CaseStatus
    summary: str


@dataclass(frozen=True)
class CaseRecords:
    """What the store holds of one case."""

    row: Row
    current_run: Run | None = None
    is_in_flight: bool = False
    """It has been admitted. Its run has no record until a worker begins it."""
    backlog_position: int | None = None
    case_state: CaseState | None = None
    last_run: Run | None = None


def is_being_worked(run: Run) -> bool:
    """False for a run that has only been admitted, and has yet to decide whether to claim its case."""
    return run.claimed or run.stage != "claim"


def whereabouts(records: CaseRecords, say: Words = ENGLISH) -> Whereabouts:
    run, case_state = records.current_run, records.case_state
    if run and is_being_worked(run):
        return Whereabouts("working", say("where.working", stage=say.reason(run.stage)))
    # Before the queue, which such a case passes through every few seconds.
    if case_state and case_state.awaits_runbook:
        return Whereabouts("retry", say("where.awaits_gateway", runbook=case_state.awaits_runbook))
    if run or records.is_in_flight:
        return Whereabouts("queued", say("where.next"))
    if records.backlog_position is not None:
        return Whereabouts("queued", say("where.queued", place=records.backlog_position + 1))
    if case_state:
        return _as_left(case_state, say)
    return _from_history(records.last_run, records.row, say)


def _as_left(case_state: CaseState, say: Words) -> Whereabouts:
    if case_state.status == "left":
        when = say.moment(case_state.checked, "zoned")
        return Whereabouts("left", say("where.left", when=when, why=say.reason(case_state.note)))
    if case_state.status == "waiting":
        return Whereabouts("waiting", say("where.asked" if case_state.question_sent else "where.unsent"))
    return Whereabouts(case_state.status, say("where.offered" if case_state.offer else f"where.{case_state.status}"))


def _from_history(last_run: Run | None, row: Row, say: Words) -> Whereabouts:
    if last_run and last_run.shadow:
        return Whereabouts("shadow", say("where.shadow"))
    if last_run and last_run.ending:
        return Whereabouts(last_run.ending, say(f"where.{last_run.ending}"))
    return Whereabouts(
        "unseen", say("where.unseen", state=say.reason(row.state) if row.state else say("where.own_state"))
    )
