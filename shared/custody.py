"""Whose case it is, and whether it lies within what the operator gave the fleet."""

from typing import Literal

from shared.case import Row
from shared.settings import ScopeSettings

Holder = Literal["nobody", "agent", "person", "stranger"]
WORKABLE = ("new", "open", "working", "waiting")


def holder(row: Row, identity: str | None) -> Holder:
    """A `stranger` may be a technician or the fleet itself, until the fleet has seen a claim of its own."""
    if not row.assignee:
        return "nobody"
    if row.assignee_is_agent is not None:
        return "agent" if row.assignee_is_agent else "person"
    if identity is None:
        return "stranger"
    return "agent" if row.assignee == identity else "person"


def obstacle(row: Row, identity: str | None) -> str | None:
    """Why not even an operator can have the fleet work this case."""
    if row.state in ("resolved", "closed"):
        return f"it is {row.state}, and the desk does not let an agent reopen a case"
    if row.state not in WORKABLE:
        return "it is in a state that the agent API does not grant"
    if holder(row, identity) == "person":
        return f"a technician holds it ({row.assignee})"
    return None


def in_scope(row: Row, scope: ScopeSettings, now: float) -> bool:
    """As far as the row shows. The poll's own filters cover what it does not."""
    pairs = ((row.group, scope.groups), (row.category, scope.categories), (row.type, scope.types))
    too_old = scope.max_age_days and row.created and row.created < now - (scope.max_age_days + 1) * 86_400
    return not too_old and all(value is None or not wanted or value in wanted for value, wanted in pairs)
