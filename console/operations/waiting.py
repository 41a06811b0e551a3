"""What waits for a person: approvals to decide, questions to send on, and failed cases."""

from collections.abc import Iterable

from console.operations.client import Fleet
from console.operations.format import approval_reason
from shared.frozen_model import FrozenModel
from shared.gateway.schemas import Approval
from shared.run.record import CaseState
from shared.store.cases.states import Listing


class WaitingCase(FrozenModel):
    case: str
    subject: str
    since: float
    note: str
    sent: bool
    """The requester has been asked, so only their answer is awaited."""
    approval_reason: str = ""
    """Why its repair needs approval, when the runbook would otherwise run without."""


class WaitingList(FrozenModel):
    count: int
    oldest: tuple[WaitingCase, ...]


def read_waiting_list(fleet: Fleet, listing: Listing, limit: int) -> WaitingList:
    case_states = fleet.store.case_states
    oldest = (_waiting_case(fleet, each) for each in case_states.listed(listing, limit))
    return WaitingList(count=case_states.count(listing), oldest=tuple(oldest))


def _waiting_case(fleet: Fleet, case_state: CaseState) -> WaitingCase:
    row = case_state.entry.row
    runs = fleet.store.archive.runs(row.id) if case_state.status == "approval" else []
    return WaitingCase(
        case=row.number,
        subject=row.subject,
        since=case_state.at,
        note=case_state.note,
        sent=case_state.status == "waiting" and case_state.question_sent,
        approval_reason=approval_reason(runs),
    )


def undecided(fleet: Fleet, approvals: Iterable[Approval]) -> list[Approval]:
    """The pending requests that are still worth deciding, in the order given.

    The gateway does not watch the desk, so it keeps a request until it expires, whatever became of the case.
    """
    return [each for each in approvals if each.status == "pending" and _is_awaited(fleet, each)]


def _is_awaited(fleet: Fleet, approval: Approval) -> bool:
    if approval.case is None:
        return True  # It is an agent's.
    case_id = fleet.store.archive.case_id(approval.case)
    if case_id is None:
        return True  # Its first run is not over yet, or Redis has lost its data.
    return may_await_approval(fleet.store.case_states.get(case_id)) or fleet.store.backlog.is_in_flight(case_id)


def may_await_approval(case_state: CaseState | None) -> bool:
    """Whether a case that the fleet has worked before may still want its repair."""
    if case_state is None:
        return False  # The fleet forgets a case once the desk no longer lists it as pending.
    # A run that failed decided nothing, so the next may go back to waiting.
    return case_state.status in ("approval", "retry")
