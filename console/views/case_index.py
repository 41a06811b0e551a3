"""Every case by its present state. The lists, their totals, the chart and the runbooks' figures all read this."""

import threading
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

from console.operations.client import Fleet
from console.operations.whereabouts import is_being_worked
from shared.case import Row
from shared.run.card import Card, CardState, card_after
from shared.run.record import CaseState, Entry
from shared.store.cases.archive import MOST_CASES
from shared.store.cases.cards import Cards
from shared.text.normalize import unaccented

PresentState = Literal["working", "queued", CardState]
STATES: tuple[PresentState, ...] = get_args(PresentState)
MOVED_ON: tuple[PresentState, ...] = ("working", "queued", "reopened", "released", "closed")
QUEUED_READ, QUEUED_SEARCHED = 500, 2_000
"""How deep into the backlog a list and a search look."""
BATCH = 1_000
WRITE_LAG_SECONDS = 60
"""A card is dated when its run ends, and reaches Redis a little later."""


class Line(NamedTuple):
    """One case in a list."""

    id: int
    number: str
    subject: str
    requester: str
    state: PresentState
    at: float
    words: str
    """All that a search looks through."""
    card: Card | None = None
    """None until the fleet has worked it."""

    @property
    def reason(self) -> str:
        """Why its last run ended as it did, unless the case has moved on since."""
        return self.card.reason if self.card and self.state not in MOVED_ON else ""


class Filter(NamedTuple):
    words: str = ""
    runbook: str = ""
    since: float = 0


class Selection(NamedTuple):
    lines: list[Line]
    """Those in hand, those queued in their order, then the rest with the latest first."""
    totals: Counter[PresentState]
    unlisted: int
    """Queued cases that lie too deep in the backlog to be in `lines`."""


class CaseIndex:
    """A copy of the cards in memory. Each use reads only those that have changed, so its cost is nearly flat."""

    def __init__(self, fleet: Fleet) -> None:
        self._store, self._cards = fleet.store, Cards(fleet.redis)
        self._lines: dict[int, Line] = {}
        self._written: dict[int, float] = {}
        self._synced = 0.0
        self._lock = threading.Lock()

    def select(self, wanted: Filter, queued_read: int = QUEUED_READ) -> Selection:
        backlog = self._store.backlog
        entries = backlog.first(queued_read)
        unlisted = max(len(backlog) - queued_read, 0)
        worked = self.worked()
        active = {line.id: line for line in self._active(entries, worked)}
        rest = sorted((line for line in worked.values() if line.id not in active), key=lambda line: -line.at)
        lines = _matching([*active.values(), *rest], wanted)
        totals = Counter(line.state for line in lines)
        if wanted == Filter() and unlisted:
            totals["queued"] += unlisted
        return Selection(lines, totals, unlisted)

    def cut_to(self) -> int | None:
        """How many worked cases are kept, if their number and not their age pushes the oldest out."""
        return MOST_CASES if len(self._cards) >= MOST_CASES else None

    def worked(self) -> dict[int, Line]:
        """The cases that have a card, by Id."""
        with self._lock:
            now = self._store.clock()
            if not self._synced:
                self._make_missing_cards()
            self._read(self._cards.changed(self._synced - WRITE_LAG_SECONDS))
            if len(self._cards) != len(self._written):  # Some have expired, or Redis has lost its data.
                kept = self._cards.changed()
                for case_id in self._written.keys() - kept.keys():
                    del self._written[case_id]
                    self._lines.pop(case_id, None)
                self._read(kept)
            self._synced = now
            return dict(self._lines)

    def _read(self, written: dict[int, float]) -> None:
        changed = [case_id for case_id, at in written.items() if self._written.get(case_id) != at]
        for start in range(0, len(changed), BATCH):
            found = self._cards.many(changed[start : start + BATCH])
            self._lines |= {case_id: _card_line(card) for case_id, card in found.items()}
        self._written |= written

    def _active(self, entries: list[Entry], worked: dict[int, Line]) -> Iterator[Line]:
        """The cases in hand or queued. One that is only being looked at again keeps the state that it has."""
        in_flight = {case_id: self._store.runs.get(case_id) for case_id in sorted(self._store.runs.in_flight())}
        runs = [run for run in in_flight.values() if run]
        not_begun = [self._store.runs.entry(case_id) for case_id, run in in_flight.items() if not run]
        found: list[tuple[Entry, PresentState]] = [(run.entry, "working") for run in runs if is_being_worked(run)]
        found += [(run.entry, "queued") for run in runs if not is_being_worked(run)]
        found += [(entry, "queued") for entry in (*not_begun, *entries) if entry]
        for entry, state in found:
            known = worked.get(entry.row.id)
            if known is None:
                yield _row_line(entry.row, state, entry.first_seen)
            elif state == "working" or entry.requeued or entry.answer:
                yield known._replace(state=state)

    def _make_missing_cards(self) -> None:
        """From the finished runs of an earlier release, which kept no text."""
        cards = []
        for case_id in self._cards.missing():
            for run in self._store.archive.runs(case_id)[:1]:
                at, status = run.ended or run.started, "shadow" if run.shadow else run.ending or "released"
                left = self._store.case_states.get(case_id)
                left = left or CaseState(entry=run.entry, status=status, at=at, checked=at)
                cards.append(card_after(None, run, None, left))
        self._cards.fill_in(filter(None, cards))


def _matching(lines: list[Line], wanted: Filter) -> list[Line]:
    if wanted.since:
        lines = [line for line in lines if line.at >= wanted.since]
    if wanted.runbook:
        lines = [line for line in lines if line.card and line.card.runbook == wanted.runbook]
    for word in _searchable(wanted.words).split():
        lines = [line for line in lines if word in line.words]
    return lines


def _card_line(card: Card) -> Line:
    remarks = (each.text for each in card.remarks)
    words = _searchable(card.number, card.subject, card.requester, card.target, card.text, *remarks)
    # The text is kept once, as `words`. A page that shows it reads the card afresh.
    brief = card.model_copy(update={"text": "", "remarks": ()})
    return Line(card.id, card.number, card.subject, card.requester, card.state, card.at, words, brief)


def _row_line(row: Row, state: PresentState, at: float) -> Line:
    words = _searchable(row.number, row.subject, row.requester)
    return Line(row.id, row.number, row.subject, row.requester, state, at, words)


def _searchable(*texts: str) -> str:
    return unaccented(" ".join(texts)).lower()
