"""What a hold or a repaired incident means for one case. No clock, Redis or network in here."""

from shared.case import URGENT, Case, Ending
from shared.gateway.holds import Held
from shared.gateway.schemas import RepairResult
from shared.run.record import CaseState, Entry

LONGEST_WAIT_SECONDS = 72 * 3600
"""Long enough for a weekend."""
DECLINED = "[kleefleet:decline:"


def can_wait(case: Case, held: Held, now: float) -> bool:
    """Whether the case may be parked until its fix is allowed. If not, a person gets it now, while there is time."""
    if case.priority == URGENT or not case.may_wait:
        return False
    return case.sla_allows_wait(held.until) and held.until - now <= LONGEST_WAIT_SECONDS


def is_to_hear_of_repair(case: Case, entry: Entry, earlier: CaseState | None, ending: Ending | None) -> bool:
    """Whether a case that was handed over, or waits for approval, is taken back since its incident is repaired."""
    if not entry.repaired_in or ending not in ("escalated", "approval") or case.state not in ("new", "open"):
        return False
    if earlier and earlier.entry.repaired_in == entry.repaired_in:
        return False
    # Whoever has written on it, or has declined its offer, has made it their business. On a desk that shows no
    # roles, a technician's public comment is an `other`'s.
    is_declined = any(each.by == "fleet" and DECLINED in each.text for each in case.comments)
    return not is_declined and all(each.by in ("requester", "fleet") for each in case.comments)


def shows_repair(result: RepairResult) -> bool:
    """Whether a probe found the target healthy because its incident was repaired."""
    repair = result.incident.repair if result.incident else None
    return result.is_proof or (result.outcome == "healthy" and repair is not None and repair.is_proved)
