"""Noticing that a case on the operators' lists was closed or taken on the desk, since no poll lists a closed case."""

import math
from collections.abc import Sequence
from typing import get_args

from scheduler.listing import PAGE, Lister
from shared.case import Row, State
from shared.ownership import ineligible_reason
from shared.run.record import Entry
from shared.store.cases.backlog import Place
from shared.store.cases.states import Listing
from shared.store.fleet.rate_limit import Priority

ENDED: tuple[State, ...] = ("resolved", "closed")
POLLS_BETWEEN_LOOKS = 3
BUSY_SHARE, IDLE_SHARE = 0.01, 0.1
"""The most of the budget that listing ended cases takes."""


class Departures:
    def __init__(self, lister: Lister) -> None:
        self._lister, self._store = lister, lister.store
        self._looked_at = -math.inf
        self._noticed: dict[int, float] = {}

    def notice(self, polled: Sequence[Row], *, is_whole: bool, began: float) -> None:
        """Take such cases off the lists, and have each read. `is_whole` says that `polled` is every pending case."""
        store = self._store
        listed = store.case_states.all_listed()
        if not listed:
            return
        identity = store.desk_traits.identity()
        rows = polled if is_whole else [*polled, *self._lately_ended(began)]
        gone = {row.id for row in rows if row.id in listed and ineligible_reason(row, identity)}
        if is_whole:
            gone |= listed - {row.id for row in polled}
        self._read_again(sorted(gone - store.runs.in_flight()), began)
        self._noticed = {case_id: at for case_id, at in self._noticed.items() if case_id in gone}

    def _lately_ended(self, now: float) -> list[Row]:
        desk, store = self._lister.desk, self._store
        share = BUSY_SHARE if store.backlog.has_unclaimed() else IDLE_SHARE
        affordable = 60 * len(ENDED) / desk.bucket.limit() / share
        if now - self._looked_at < max(POLLS_BETWEEN_LOOKS * self._lister.settings.poll_seconds, affordable):
            return []
        self._looked_at = now
        states = desk.capabilities().states
        filters = {"sort": "updated", "order": "DESC", "limit": PAGE}
        pages = (desk.cases(Priority.POLL, status=states[each], **filters) for each in ENDED if each in states)
        return [row for page in pages for row in page.rows]

    def _read_again(self, case_ids: list[int], began: float) -> None:
        store = self._store
        for case_id, case_state in store.case_states.many(case_ids).items():
            # If a read has put it back on its list, the listing is wrong about it.
            if case_state.checked > began or self._noticed.get(case_id) == case_state.at:
                continue
            self._noticed[case_id] = case_state.at
            for listing in get_args(Listing):  # At once, since a paused fleet would not get to the read.
                store.case_states.unlist(listing, case_id)
            store.backlog.add([(Entry(row=case_state.entry.row, first_seen=store.clock()), Place.FRONT)])
