"""Keeping the fleet's waiting cases and the gateway's in step. The gateway neither calls the fleet nor sees the desk.

Both sides are compared every few seconds, so nothing is queued that a crash or an emptied Redis could lose.
"""

import structlog

from shared.case import Row
from shared.desk.client import Desk
from shared.desk.errors import CaseNotFoundError
from shared.gateway.client import Gateway
from shared.run.record import CaseState
from shared.store import Store
from shared.store.cases.states import AT_GATEWAY
from shared.store.fleet.rate_limit import Priority

log = structlog.get_logger()
OPEN = ("pending", "approved")
UNKNOWN_SECONDS = 120
"""How long a case may be unknown before the desk is asked for it. A run or the full scan usually finds it first."""


class GatewayWaits:
    def __init__(self, store: Store, desk: Desk) -> None:
        self._store, self._desk = store, desk
        self._unknown_since: dict[str, float] = {}
        self._looked_up: dict[str, Row] = {}

    def compare(self, gateway: Gateway, *, shadow: bool) -> None:
        """Queue the cases whose wait is over, and withdraw what the gateway keeps for cases that no longer wait."""
        store = self._store
        # Before the gateway's lists, so that a case which begins to wait meanwhile is not missing from them.
        waiting = [each for listing in AT_GATEWAY for each in store.case_states.listed(listing)]
        approvals = {each.case: each for each in reversed(gateway.approvals()) if each.case}
        days = {each.case: each for each in gateway.scheduled(now=store.clock())}
        unclear = {each.case for each in gateway.unclear()}

        def is_over(case_state: CaseState) -> bool:
            number = case_state.entry.row.number
            if case_state.status == "scheduled":
                return number not in days or days[number].is_due
            if case_state.status == "unclear":
                return number not in unclear
            return number in approvals and approvals[number].status != "pending"

        in_flight = store.runs.in_flight()
        for case_state in filter(is_over, waiting):
            if case_state.entry.row.id not in in_flight:
                store.backlog.wake(case_state.entry.row)
        if not shadow:
            asked = {case for case, each in approvals.items() if each.by_consent and each.status in OPEN}
            unlisted = (asked | days.keys() | unclear) - {each.entry.row.number for each in waiting}
            self._withdraw_unwanted(gateway, unlisted)

    def _withdraw_unwanted(self, gateway: Gateway, numbers: set[str]) -> None:
        now = self._store.clock()
        self._unknown_since = {number: self._unknown_since.get(number, now) for number in numbers}
        self._looked_up = {number: row for number, row in self._looked_up.items() if number in numbers}
        for number in sorted(numbers):
            if self._is_unwanted(number):
                gateway.withdraw_case(number)
                log.info("request_withdrawn", case=number)

    def _is_unwanted(self, number: str) -> bool:
        store, row = self._store, self._looked_up.get(number)
        case_id = row.id if row else store.archive.case_id(number)
        if case_id is not None:
            if store.backlog.is_in_flight(case_id) or store.backlog.position(case_id) is not None:
                return False
            case_state = store.case_states.get(case_id)
            if case_state and case_state.entry.row.number == number:
                return not may_want_request(case_state)
        return store.clock() - self._unknown_since[number] > UNKNOWN_SECONDS and self._is_gone(number)

    def _is_gone(self, number: str) -> bool:
        """Ask the desk for a case that Redis has lost. If it is there, a worker reads it and says how it stands."""
        self._unknown_since[number] = self._store.clock()
        try:
            case = self._desk.case(number, Priority.POLL, comments=False)
        except CaseNotFoundError:
            return True
        row = self._looked_up[number] = Row.model_validate(dict(case) | {"subject": case.subject[:200]})
        self._store.backlog.wake(row)
        return False


def may_want_request(case_state: CaseState) -> bool:
    """False once the case is resolved, closed, handed over, a technician's, or waiting for an answer instead."""
    return case_state.status in (*AT_GATEWAY, "retry", "shadow")
