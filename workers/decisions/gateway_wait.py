"""How long a case that needs a repair waits, unclaimed, for a gateway that is down."""

from shared.case import URGENT, Row
from shared.run.record import CaseState
from shared.settings import Settings

URGENT_PATIENCE_SECONDS = 180
READ_EVERY_SECONDS = 300
"""On some desks a reply changes nothing that a poll can see."""


def is_overdue(row: Row, since: float | None, now: float, settings: Settings) -> bool:
    """Whether the case has waited so long that it goes to a person."""
    patience = settings.waiting_hours * 3600
    if row.priority == URGENT:
        patience = min(patience, URGENT_PATIENCE_SECONDS)
    return since is not None and now - since >= patience


def may_skip_read(polled: Row, remembered: CaseState, now: float, settings: Settings) -> bool:
    """Whether the case can go on waiting unread, because nothing says that it has changed."""
    known = remembered.entry.row
    signs = ((polled.version, known.version), (polled.updated, known.updated))
    if any(new != old for new, old in signs if None not in (new, old)):
        return False
    if is_overdue(known, remembered.awaits_gateway_since, now, settings):
        return False
    return now - remembered.checked < READ_EVERY_SECONDS
