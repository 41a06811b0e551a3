"""Where a case is now, in a word and in a sentence. No clock, Redis or network in here."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from console.operations.format import moment
from shared.case import Ending, Row
from shared.run.record import CaseState, Run

CaseStatus = Ending | Literal["working", "queued", "left", "shadow", "unseen"]

SUMMARIES: dict[CaseStatus, str] = {
    "resolved": "The fleet resolved it.",
    "escalated": "The fleet handed it over to people.",
    "waiting": "The fleet asked a question.",
    "approval": "It waits for approval.",
    "scheduled": "Its request is approved, and waits for its day.",
    "unclear": "A name in its request is unclear, and waits for somebody to pick one.",
    "released": "A person stepped in, and the fleet left it to them.",
    "retry": "The last run did not finish, and it will be tried again.",
    "shadow": "It was judged in shadow mode: nothing was written or repaired.",
}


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


def whereabouts(records: CaseRecords) -> Whereabouts:
    run, case_state = records.current_run, records.case_state
    if run and is_being_worked(run):
        return Whereabouts("working", f"The fleet is working it now, at stage {run.stage}.")
    # Before the queue, which such a case passes through every few seconds.
    if case_state and case_state.awaits_runbook:
        summary = f"It waits, unclaimed, until the gateway can run runbook {case_state.awaits_runbook}."
        return Whereabouts("retry", f"{summary} It then goes on by itself.")
    if run or records.is_in_flight:
        return Whereabouts("queued", "It is next to be read.")
    if records.backlog_position is not None:
        place = records.backlog_position + 1
        return Whereabouts("queued", f"It waits for a worker, at place {place:,} of the backlog.")
    if case_state:
        return _as_left(case_state)
    return _from_history(records.last_run, records.row)


def _as_left(case_state: CaseState) -> Whereabouts:
    if case_state.status == "left":
        return Whereabouts("left", f"The fleet left it alone at {moment(case_state.checked)}: {case_state.note}.")
    if case_state.status != "waiting":
        return Whereabouts(case_state.status, SUMMARIES[case_state.status])
    if case_state.question_sent:
        return Whereabouts("waiting", "It waits for the requester's answer.")
    return Whereabouts("waiting", "It waits for somebody to send the requester the fleet's question.")


def _from_history(last_run: Run | None, row: Row) -> Whereabouts:
    if last_run and last_run.shadow:
        return Whereabouts("shadow", SUMMARIES["shadow"])
    if last_run and last_run.ending:
        return Whereabouts(last_run.ending, SUMMARIES[last_run.ending])
    state = row.state or "in a state of its own"
    return Whereabouts("unseen", f"The fleet has no record of it. On the desk it is {state}.")
