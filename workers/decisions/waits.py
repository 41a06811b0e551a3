"""Names for what a case waits for at the gateway, by which a wait that goes on is told from a new one."""

from collections.abc import Iterable

from shared.case import Ending
from shared.gateway.holds import Held
from shared.gateway.schemas import RepairResult, Unclear


def for_approval(approval_id: str) -> str:
    return f"approval {approval_id}"


def for_day(day: str) -> str:
    return f"day {day}"


def for_hold(held: Held) -> str:
    return f"hold {held.until:.0f}"


def for_pick(unclear: Iterable[Unclear]) -> str:
    return f"pick {sorted({each.words for each in unclear})}"


def of_result(ending: Ending | None, result: RepairResult | None) -> str:
    """The wait that a run leaves its case in. Empty for any other ending, and if only an operator is asked."""
    if result is None:
        return ""
    if ending == "approval" and result.approval and (result.parts or result.approvers):
        return for_approval(result.approval)
    if ending == "scheduled" and result.held:
        return for_hold(result.held)
    if ending == "scheduled" and result.on:
        return for_day(result.on)
    return for_pick(result.unclear) if ending == "unclear" else ""
