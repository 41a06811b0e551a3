"""Reading one page of the desk's pending cases into the backlog."""

import time
from itertools import product
from typing import Any

from scheduler.intake import place, shows_own_writes
from shared.case import Row
from shared.desk.client import Desk, Page
from shared.ownership import WORKABLE, in_scope, owner_of
from shared.run.record import CaseState, Entry
from shared.run.restores import Restores, raises_doubt
from shared.settings import Settings
from shared.store import Store
from shared.store.cases.backlog import Place
from shared.store.fleet.rate_limit import Priority

PAGE = 100
UNDATED = "kf:poll:undated"
Lane = dict[str, Any]


class Listing:
    def __init__(self, settings: Settings, store: Store, desk: Desk) -> None:
        self.settings = settings
        self.store = store
        self.desk = desk
        self.restores = Restores(store.redis)

    def lanes(self) -> list[Lane]:
        """The desk's filters take one value each, so a scope is one listing for each combination."""
        scope = self.settings.scope
        values = {
            "group": scope.groups,
            "category": scope.categories,
            "type": scope.types,
            "of_priority": scope.priorities,
            "client": scope.clients,
        }
        narrowed: dict[str, Any] = {name: each for name, each in values.items() if each}
        return [dict(zip(narrowed, combination, strict=True)) for combination in product(*narrowed.values())]

    def take_in(self, priority: Priority, lane: Lane, page: int, **filters: Any) -> Page:
        asked_at = self.store.clock()
        if days := self.settings.scope.max_age_days:
            filters["date_from"] = time.strftime("%Y-%m-%d", time.gmtime(asked_at - days * 86_400))
        found = self.desk.cases(priority, status="pending", page=page, limit=PAGE, **lane, **filters)
        self._file(found.rows, asked_at)
        return found

    def _file(self, rows: list[Row], asked_at: float) -> None:
        store, now = self.store, self.store.clock()
        # In this order: a run that ends between the two is then seen in one of them.
        in_flight = store.runs.in_flight()
        case_states = store.case_states.many([row.id for row in rows])
        identity, suspects = store.desk_traits.identity(), store.desk_traits.suspects()
        restored = self.restores.noticed()
        entries, doubts = [], []
        for row in rows:
            case_state = case_states.get(row.id)
            if row.id in in_flight or not (case_state or in_scope(row, self.settings.scope, now)):
                continue
            if case_state and self._is_in_doubt(row, case_state, asked_at):
                entries.append((Entry(row=row, first_seen=now), Place.IN_TURN))
                doubts.append((row, case_state))
                continue
            if case_state and case_state.checked < asked_at and shows_own_writes(row, case_state):
                store.case_states.date(case_state, row.updated)
            where = place(row, case_state, identity=identity, shadow=self.settings.shadow, asked_at=asked_at)
            if case_state and case_state.checked < restored and _may_be_ours(row, identity):
                where = where or Place.BACK  # A row may show no sign of what the restore did to its case.
            if where or (not case_state and (row.assignee in suspects or self._is_first_under_name(row, identity))):
                entries.append((Entry(row=row, first_seen=now), where or Place.BACK))
        if any(row.created and not row.updated for row in rows):
            store.redis.set(UNDATED, 1)
        store.backlog.add(entries)
        for doubt in doubts:
            self.restores.doubted(*doubt)
        store.archive.saw([row.id for row in rows], now)
        if entries:
            store.backlog.admit()

    def _is_in_doubt(self, row: Row, case_state: CaseState, asked_at: float) -> bool:
        """The row suggests that the desk was restored since the fleet left the case."""
        if case_state.checked > asked_at or not raises_doubt(row, case_state, asked_at):
            return False
        return self.restores.is_new_doubt(row, case_state)

    def _is_first_under_name(self, row: Row, identity: str | None) -> bool:
        """An orphan can look like a technician's case: Redis was lost, or rows name the fleet in a way of their own.

        One read a day for each name tells them apart.
        """
        states = WORKABLE if identity is None else ("working",)
        if (
            row.state not in states
            or row.assignee_is_agent is not None
            or owner_of(row, identity) in ("nobody", "agent")
        ):
            return False
        return bool(self.store.redis.set(f"kf:named:{row.assignee}", 1, nx=True, ex=86_400))


def _may_be_ours(row: Row, identity: str | None) -> bool:
    return row.state in WORKABLE and owner_of(row, identity) != "person"
