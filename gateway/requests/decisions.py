"""A request's decisions, as pure functions. Every time is by the gateway's own clock, and 0 stands for never."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, timedelta
from enum import Enum, auto

from gateway.repairs.decisions import RequestFacts, StartFacts
from gateway.repairs.ledger import Attempt
from shared.gateway.schemas import PartState, ProbeReading, RepairOutcome

FURTHEST_START = timedelta(days=366)


class Need(Enum):
    """What one part of a request needs, going by its probe."""

    FIX = auto()
    LATER_END = auto()
    """The person has the access, but the gateway would take it back sooner than is asked."""
    PROOF = auto()
    """An earlier fix was made, and its gateway stopped or lost the answer before the proof."""
    EARLIER_PROOF = auto()
    """It was done and proved while this case waited for it."""
    NOTHING = auto()
    RULING = auto()
    """Nobody knows how an earlier fix ended, and no probe can tell."""
    CLEAR_READING = auto()


@dataclass(frozen=True)
class PartFacts:
    saw: ProbeReading | None
    last: Attempt | None
    """The target's last attempt, which may have been to do the opposite."""
    reading: str
    present_end: date | None = None
    """The last day that the gateway has on record for this access."""
    asked_end: date | None = None


def need_of(part: PartFacts, facts: RequestFacts) -> Need:
    last = part.last
    if last and last.is_unknown and facts.overridden_at <= last.ended:
        return Need.RULING
    if part.saw is None:
        return Need.CLEAR_READING
    if part.saw == "faulty":
        return Need.FIX
    if part.present_end and (part.asked_end is None or part.asked_end > part.present_end):
        return Need.LATER_END
    if last is None or last.reading != part.reading:
        return Need.NOTHING
    if last.state in ("sent", "fixed"):
        return Need.PROOF
    if last.state == "proved" and facts.reopened_at <= last.ended and waited_for(last.case, last.ended, facts):
        return Need.EARLIER_PROOF
    return Need.NOTHING


def waited_for(case: str, done_at: float, facts: RequestFacts) -> bool:
    """Whether a change that was made for `case` answers this request too: it is its own, or came after it."""
    asked_at = min(facts.first_seen, facts.approval.created) if facts.approval else facts.first_seen
    return case == facts.case or asked_at <= done_at


def may_unlock_unasked(last: Attempt | None, facts: RequestFacts, start: StartFacts) -> bool:
    """Whether one's own unlock is within the limits. Beyond them it is not refused, but needs approval.

    Each unlock gives whoever is guessing the password more tries, and the desk's word on who asks can be forged.
    A re-queue lifts no limit, since it would then stand in for the manager.
    """
    if start.policy != "allow" or start.is_distrusted or start.repairs_this_hour >= start.most_per_hour:
        return False
    if last is None:
        return True
    return facts.now >= last.ended + facts.cooldown_seconds and start.repairs_this_week < start.most_per_week


def is_impossible_start(on: date, today: date) -> bool:
    return on > today + FURTHEST_START


def is_impossible_end(until: date, on: date | None, today: date) -> bool:
    return until < max(today, on or today)


def outcome_of(states: Collection[PartState]) -> RepairOutcome:
    """A request's outcome from those of its parts. The first rule that applies decides."""
    in_order: tuple[tuple[PartState, RepairOutcome], ...] = (
        ("unknown", "unknown"),
        ("waiting", "needs_approval"),
        ("approved", "scheduled"),
        ("missing", "faulty"),
    )
    for state, outcome in in_order:
        if state in states:
            return outcome
    changed = set(states) - {"already"}
    if not changed:
        return "healthy"
    if changed & {"done", "extended"}:
        return "proved" if changed <= {"done", "extended"} else "partial"
    if "failed" in changed:
        return "failed"
    return "inconclusive" if "inconclusive" in changed else "refused"
