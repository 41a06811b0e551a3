"""What waits: approvals to decide, names to pick, questions to send on, requests for a later day, and failed cases."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from console.operations.client import Fleet, ask_gateway
from console.operations.format import approval_reason, scheduled
from console.operations.request_format import consent_summary, is_for_operator, picks_summary
from shared.errors import FleetError
from shared.frozen_model import FrozenModel
from shared.gateway.schemas import Approval, ScheduledCase, Unclear
from shared.run.record import CaseState
from shared.store.cases import sent_questions
from shared.store.cases.states import Listing

FOR_PEOPLE: tuple[Listing, ...] = ("approval", "offered", "unclear", "waiting", "failed")
"""The lists that need somebody. A scheduled request needs only its day."""


class AtGateway(NamedTuple):
    """What the gateway keeps for the cases that wait."""

    approvals: tuple[Approval, ...] = ()
    """Newest first."""
    days: tuple[ScheduledCase, ...] = ()
    unclear: tuple[Unclear, ...] = ()

    def approval_of(self, case: str) -> Approval | None:
        return next((each for each in self.approvals if each.case == case), None)

    def day_of(self, case: str) -> str | None:
        return next((each.day for each in self.days if each.case == case), None)

    def held_of(self, case: str) -> ScheduledCase | None:
        return next((each for each in self.days if each.case == case and each.held), None)

    def unclear_of(self, case: str) -> tuple[Unclear, ...]:
        return tuple(each for each in self.unclear if each.case == case)


class WaitingCase(FrozenModel):
    case: str
    subject: str
    since: float
    note: str
    sent: bool
    """The requester or an approver has been asked, so only their answer is awaited."""
    detail: str = ""
    """Who is asked to approve, on which day it runs, or which name is unclear."""
    approval_reason: str = ""
    """Why its repair needs approval, when the runbook would otherwise run without."""


class WaitingList(FrozenModel):
    count: int
    oldest: tuple[WaitingCase, ...]


def read_at_gateway(fleet: Fleet) -> AtGateway:
    """Raises within moments if the gateway does not answer."""
    if not (gateway := fleet.gateway):
        return AtGateway()
    now = fleet.store.clock()

    def ask() -> AtGateway:
        days = tuple(gateway.scheduled(now=now))
        return AtGateway(tuple(gateway.approvals()), days, tuple(gateway.unclear()))

    return ask_gateway(ask)()


def at_gateway_if_up(fleet: Fleet) -> AtGateway:
    """For a report that is worth showing without the gateway."""
    with suppress(FleetError):
        return read_at_gateway(fleet)
    return AtGateway()


def read_waiting_list(fleet: Fleet, listing: Listing, limit: int, at_gateway: AtGateway) -> WaitingList:
    case_states = fleet.store.case_states
    states = sent_questions.applied(fleet.redis, case_states.listed(listing, limit))
    oldest = (_waiting_case(fleet, each, at_gateway) for each in states)
    return WaitingList(count=case_states.count(listing), oldest=tuple(oldest))


def _waiting_case(fleet: Fleet, case_state: CaseState, at_gateway: AtGateway) -> WaitingCase:
    row = case_state.entry.row
    runs = fleet.store.archive.runs(row.id) if case_state.status == "approval" else []
    return WaitingCase(
        case=row.number,
        subject=row.subject,
        since=case_state.at,
        note=case_state.note,
        sent=_is_sent(case_state, at_gateway.approval_of(row.number)),
        detail=wait_detail(case_state, at_gateway),
        approval_reason=approval_reason(runs),
    )


def _is_sent(case_state: CaseState, approval: Approval | None) -> bool:
    if case_state.status == "approval":
        return approval is not None and not is_for_operator(approval)
    return case_state.status == "waiting" and case_state.question_sent


def wait_detail(case_state: CaseState, at_gateway: AtGateway) -> str:
    number = case_state.entry.row.number
    if case_state.status == "approval" and (approval := at_gateway.approval_of(number)):
        return consent_summary(approval)
    if case_state.status == "scheduled" and (held := at_gateway.held_of(number)):
        return scheduled(held)
    if case_state.status == "scheduled" and (day := at_gateway.day_of(number)):
        return f"It runs on {day}."
    return picks_summary(at_gateway.unclear_of(number)) if case_state.status == "unclear" else ""


def undecided(fleet: Fleet, approvals: Iterable[Approval]) -> list[Approval]:
    """The pending requests that are still worth deciding, in the order given.

    The gateway does not watch the desk, so it may keep a request until it expires, whatever became of the case.
    """
    return [each for each in approvals if each.status == "pending" and _is_awaited(fleet, each)]


def _is_awaited(fleet: Fleet, approval: Approval) -> bool:
    if approval.case is None:
        return True  # It is an agent's.
    case_id = fleet.store.archive.case_id(approval.case)
    if case_id is None:
        return True  # Its first run is not over yet, or Redis has lost its data.
    case_states = fleet.store.case_states
    case_state = case_states.get(case_id)
    if case_state and case_state.status == "approval" and not case_states.is_listed("approval", case_id):
        return False  # A poll has seen it closed or taken.
    return may_await_approval(case_state) or fleet.store.backlog.is_in_flight(case_id)


def may_await_approval(case_state: CaseState | None) -> bool:
    """Whether a case that the fleet has worked before may still want its repair."""
    if case_state is None:
        return False  # The fleet forgets a case once the desk no longer lists it as pending.
    # A run that failed decided nothing, so the next may go back to waiting.
    return case_state.status in ("approval", "retry")
