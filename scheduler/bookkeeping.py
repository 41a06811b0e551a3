"""Filling the monthly report's ledger with what no worker sees: the cases that people close, and how approvals end."""

from collections.abc import Sequence
from functools import partial

import structlog

from learning.history.harvest import OVERLAP_SECONDS, PAGE, is_older, is_past_the_end
from shared.case import Row, State
from shared.desk.client import Desk
from shared.errors import FleetError
from shared.gateway.operator_client import OperatorGateway
from shared.settings import Settings
from shared.store import Store
from shared.store.cases.cards import Cards
from shared.store.fleet.rate_limit import Priority
from shared.store.keys import DAY, HOUR, MINUTE
from shared.store.report.entries import Asking, Closing, Reading
from shared.store.report.ledger import HISTORY_DAYS, Ledger

log = structlog.get_logger()

FINISHED: tuple[State, ...] = ("resolved", "closed")
"""In this order, so that a case which moves from the one to the other meanwhile is met."""
APPROVALS = "approvals"
REST_SECONDS = 10 * MINUTE
PAGES_A_TICK = 6


class Bookkeeper:
    def __init__(self, settings: Settings, store: Store, desk: Desk, gateway: OperatorGateway | None) -> None:
        self._settings, self._clock, self._desk, self._gateway = settings, store.clock, desk, gateway
        self._ledger, self._cards = Ledger(store.redis), Cards(store.redis)

    def tick(self) -> None:
        """The scheduler's part: a few pages of spare budget, and only every so often once it has caught up."""
        ledger = self._ledger
        ledger.expire(self._settings.report.kept_since(self._clock()))
        is_behind = any(ledger.reading(state).next_page > 1 for state in FINISHED)
        if ledger.began() and (is_behind or ledger.takes_turn("scheduler", REST_SECONDS)):
            for cause in self.catch_up(Priority.SPARE, PAGES_A_TICK):
                log.warning("ledger_not_read", cause=cause)

    def catch_up(self, priority: Priority, pages: int) -> list[str]:
        """Read up to so many pages of each listing, and the approvals. Returns why any of them could not be read."""
        causes = []
        for read in (partial(self._read_closings, priority, pages), self._read_approvals):
            try:
                read()
            except FleetError as error:
                causes.append(str(error))
        return causes

    def _read_closings(self, priority: Priority, pages: int) -> None:
        now, statuses = self._clock(), self._desk.capabilities().states
        horizon = max((self._ledger.began() or now) - HISTORY_DAYS * DAY, self._settings.report.kept_since(now))
        for state in FINISHED:
            if state in statuses:
                self._walk(state, statuses[state], horizon, priority, pages)
            else:
                self._ledger.note_reading(state, Reading(complete_at=now))

    def _walk(self, state: State, status: int, horizon: float, priority: Priority, pages: int) -> None:
        """Go on down one listing, from its last changed case to where the last pass began."""
        reading = self._ledger.reading(state)
        started, newest = reading.started or self._clock(), reading.newest
        floor = max(horizon, (reading.through or 0) - OVERLAP_SECONDS)
        first = max(1, reading.next_page - 1)  # Cases that left the listing since have moved the others up.
        before: list[Row] = []
        for number in range(first, first + pages):
            page = self._desk.cases(priority, status=status, sort="updated", order="DESC", page=number, limit=PAGE)
            rows = [] if is_past_the_end(page.rows, before) else page.rows
            dates = [row.updated for row in rows if row.updated]
            if rows and not dates:
                raise FleetError("the desk lists its closed cases with no date of last change; see `kleefleet doctor`")
            self._ledger.closed.add(closings_among(rows, horizon))
            self._cards.close([row for row in rows if row.state in FINISHED], self._clock())
            newest = newest or max(dates, default=None)
            passed = (number - 1) * max(len(before), len(rows)) + len(rows)
            if not rows or is_older(rows, floor) or (page.total is not None and passed >= page.total):
                self._ledger.note_reading(state, Reading(complete_at=started, through=newest or reading.through))
                return
            progress = {"next_page": number + 1, "started": started, "newest": newest}
            self._ledger.note_reading(state, reading.model_copy(update=progress))
            before = rows

    def _read_approvals(self) -> None:
        now, last = self._clock(), self._ledger.reading(APPROVALS).complete_at
        if self._gateway:
            since = last - HOUR if last else self._settings.report.kept_since(now)
            self._ledger.asked.add(
                Asking(name=each.id, at=each.asked, outcome=each.outcome, seconds=each.seconds)
                for each in self._gateway.approval_waits(open_within=max(0, now - since))
            )
            self._ledger.note_reading(APPROVALS, Reading(complete_at=now))


def closings_among(rows: Sequence[Row], horizon: float) -> list[Closing]:
    """A listing gives no date of closing. That of the last change stands for it, and is near while it is read soon."""
    return [
        Closing(
            name=row.number,
            at=row.updated,
            seconds=row.updated - row.created if row.created and row.created <= row.updated else None,
            group=row.group,
        )
        for row in rows
        if row.state in FINISHED and row.updated and row.updated >= horizon
    ]
