"""Reading one page of the desk's pending cases into the backlog. The poll and the full scan both do it."""

import time
from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

from scheduler import intake
from shared.case import Row
from shared.desk.client import Desk, Page
from shared.ownership import WORKABLE, in_scope
from shared.run.record import CaseState, Entry
from shared.run.restores import raises_doubt
from shared.settings import Settings
from shared.store import Store
from shared.store.cases.backlog import Place
from shared.store.cases.cards import Cards
from shared.store.fleet.rate_limit import Priority
from shared.store.report.ledger import Ledger

PAGE = 100
Filters = dict[str, Any]
"""Keyword arguments of `Desk.cases`."""


class _PageFacts(NamedTuple):
    """What holds for every row of one page."""

    asked_at: float
    now: float
    identity: str | None
    suspects: set[str]
    restored_at: float
    reopened_late: set[str]
    """Cases that the fleet resolved so long ago that only the report's ledger remembers it."""


class Lister:
    def __init__(self, settings: Settings, store: Store, desk: Desk) -> None:
        self.settings = settings
        self.store = store
        self.desk = desk

    def filter_sets(self) -> list[Filters]:
        """One for each listing that the scope needs. The desk's filters take one value each."""
        scope = self.settings.scope
        values: dict[str, Sequence[object]] = {
            "group": scope.groups,
            "category": scope.categories,
            "type": scope.types,
            "of_priority": scope.priorities,
            "client": scope.clients,
        }
        narrowed = {name: each for name, each in values.items() if each}
        return [dict(zip(narrowed, combination, strict=True)) for combination in product(*narrowed.values())]

    def take_in(self, priority: Priority, page: int, **filters: Any) -> Page:
        """Ask for one page, and queue those of its cases that are worth a read."""
        asked_at = self.store.clock()
        if days := self.settings.scope.max_age_days:
            filters["date_from"] = time.strftime("%Y-%m-%d", time.gmtime(asked_at - days * 86_400))
        found = self.desk.cases(priority, status="pending", page=page, limit=PAGE, **filters)
        self._queue(found.rows, asked_at)
        return found

    def _queue(self, rows: list[Row], asked_at: float) -> None:
        store, now = self.store, self.store.clock()
        # In this order: a run that ends between the two is then seen in one of them.
        in_flight = store.runs.in_flight()
        case_states = store.case_states.many([row.id for row in rows])
        traits = store.desk_traits
        unknown = [row.number for row in rows if row.id not in case_states and row.state in WORKABLE]
        reopened_late = Ledger(store.redis).counted_as_resolved(unknown)
        facts = _PageFacts(asked_at, now, traits.identity(), traits.suspects(), store.restores.noticed(), reopened_late)
        entries, doubts = [], []
        for row in (row for row in rows if row.id not in in_flight):
            case_state = case_states.get(row.id)
            if case_state is None:
                where = self._place_new(row, facts)
            elif self._suggests_restore(row, case_state, asked_at):
                where = Place.IN_TURN
                doubts.append((row, case_state))
            else:
                where = self._place_known(row, case_state, facts)
            if where:
                entries.append((Entry(row=row, first_seen=now), where))
        self._note_seen(rows, now)
        Cards(store.redis).open_again(case_states, asked_at)
        store.backlog.add(entries)
        for row, case_state in doubts:  # Only now that they are queued, or a crash would lose the doubt.
            store.restores.doubted(row, case_state)
        if entries:
            store.backlog.admit()

    def _note_seen(self, rows: list[Row], now: float) -> None:
        if any(row.created and not row.updated for row in rows):
            self.store.polls.saw_undated_row()
        self.store.archive.saw([row.id for row in rows], now)

    def _place_new(self, row: Row, facts: _PageFacts) -> Place | None:
        if not in_scope(row, self.settings.scope, facts.now):
            return None
        if where := self._place(row, None, facts):
            return where
        if row.assignee in facts.suspects or row.number in facts.reopened_late:
            return Place.BACK
        # One read a day for each name tells an orphan from a technician's case.
        if intake.may_be_orphan(row, facts.identity) and self.store.polls.may_check_assignee(row.assignee):
            return Place.BACK
        return None

    def _place_known(self, row: Row, case_state: CaseState, facts: _PageFacts) -> Place | None:
        if case_state.checked < facts.asked_at and intake.shows_own_writes(row, case_state):
            self.store.case_states.set_updated(case_state, row.updated)
        if where := self._place(row, case_state, facts):
            return where
        if intake.may_hide_restore(row, case_state, identity=facts.identity, restored_at=facts.restored_at):
            return Place.BACK
        return None

    def _place(self, row: Row, case_state: CaseState | None, facts: _PageFacts) -> Place | None:
        shadow = self.settings.shadow
        return intake.place(row, case_state, identity=facts.identity, shadow=shadow, asked_at=facts.asked_at)

    def _suggests_restore(self, row: Row, case_state: CaseState, asked_at: float) -> bool:
        """Whether the row is a new sign that the desk was restored since the fleet left the case."""
        if case_state.checked > asked_at or not raises_doubt(row, case_state, asked_at):
            return False
        return self.store.restores.is_new_doubt(row, case_state)
