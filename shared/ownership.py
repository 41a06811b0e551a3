"""Whose case it is, and whether it lies within what the operator gave the fleet."""

from email.utils import parseaddr
from typing import Literal, get_args

from shared.case import Row
from shared.settings import PriorityName, ScopeSettings

Owner = Literal["nobody", "agent", "person", "stranger"]
WORKABLE = ("new", "open", "working", "waiting")


def is_same_case(before: Row, after: Row) -> bool:
    """Whether two sightings are of one case. A desk that is restored from backup gives its Ids and numbers out again.

    Only what nobody edits counts: the Id, the number and the date of filing, each where both sightings show it.
    """
    if before.id != after.id:
        return False
    # A row that shows no number has its Id there.
    both_numbered = str(before.id) not in (before.number, after.number)
    if both_numbered and before.number != after.number:
        return False
    return before.created is None or after.created is None or before.created == after.created


def may_be_row_of(row: Row, case: Row) -> bool:
    """As `is_same_case`, for a row of a listing, which may leave out the seconds that the detail shows."""
    if is_same_case(row, case):
        return True
    if case.created is None:
        return False
    return is_same_case(row, case.model_copy(update={"created": case.created - case.created % 60}))


def owner_of(row: Row, identity: str | None) -> Owner:
    """Who holds the case. A `stranger` is a technician or the fleet itself, which has not yet learned its own name."""
    if not row.assignee:
        return "nobody"
    if row.assignee_is_agent is not None:
        return "agent" if row.assignee_is_agent else "person"
    if identity is None:
        return "stranger"
    return "agent" if row.assignee == identity else "person"


def ineligible_reason(row: Row, identity: str | None) -> str | None:
    """Why not even an operator can have the fleet work this case."""
    if row.state in ("resolved", "closed"):
        return f"it is {row.state}, and the desk does not let an agent reopen a case"
    if row.state not in WORKABLE:
        return "it is in a state that the agent API does not grant"
    if owner_of(row, identity) == "person":
        return f"a technician holds it ({row.assignee})"
    return None


def in_scope(row: Row, scope: ScopeSettings, now: float) -> bool:
    """Whether the case lies within `[scope]`, as far as the row shows. The poll's filters cover what it does not."""
    if scope.max_age_days and row.created and row.created < now - (scope.max_age_days + 1) * 86_400:
        return False
    pairs = (
        (row.group, scope.groups),
        (row.category, scope.categories),
        (row.type, scope.types),
        (get_args(PriorityName)[row.priority - 1], scope.priorities),
    )
    fits = all(value is None or not wanted or value in wanted for value, wanted in pairs)
    return fits and _is_client(row.requester.lower(), scope.clients)


def _is_client(requester: str, clients: list[str]) -> bool:
    """Whether the requester is one of `clients`, by whole address or whole domain.

    The desk's filter matches any part of an address, so ana@example.org would bring mariana@example.org too.
    """
    address = parseaddr(requester)[1]
    if not clients or "@" not in address:
        return True
    return address in clients or f"@{address.rpartition('@')[2]}" in clients
