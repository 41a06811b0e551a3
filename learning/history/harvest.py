"""Reading the desk's finished cases in spare budget. It can stop at any point and carry on later."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

from learning.history.closed_case import ClosedCase, condense, is_confirmed, resolved_by_fleet
from learning.history.progress import Cursor, History
from shared.case import Row, State
from shared.desk.client import Desk, Page
from shared.desk.errors import CaseNotFoundError
from shared.errors import FleetError, UnavailableError
from shared.frozen_model import FrozenModel
from shared.runtime.logs import log
from shared.settings import Settings
from shared.store.connection import Redis, StoreError
from shared.store.fleet.desk_traits import LearnedTraits
from shared.store.fleet.rate_limit import Priority

FINISHED: tuple[State, ...] = ("closed", "resolved")
PAGE = 100
SMALLEST_PAGE = 10
MAX_PARTS_FAILED_IN_A_ROW = 3
AT_ONCE = 6
OVERLAP_SECONDS = 3700
"""The desk's dates may be local, and so go back an hour once a year."""
MAX_FAILURES_IN_A_ROW = 12
"""After this many, the fault may be the desk's and not these cases'."""
CONTROLS = 3
NO_FAULT_OF_THE_CASE = (UnavailableError, StoreError)


class Skipped(FrozenModel):
    what: str
    cause: str


def cause_of(error: Exception) -> str:
    """Only the fleet's own messages are known to quote nothing of a case."""
    return str(error) if isinstance(error, FleetError) else f"its data cannot be read ({type(error).__name__})"


def is_older(rows: Sequence[Row], than: float | None) -> bool:
    """Whether every later page is older too, which only a page that is really sorted can show."""
    dates = [row.updated for row in rows if row.updated is not None]
    in_order = len(dates) == len(rows) and all(first >= second for first, second in pairwise(dates))
    return than is not None and in_order and dates[-1] < than


def is_past_the_end(rows: Sequence[Row], before: Sequence[Row]) -> bool:
    """Whether the listing has run out. Some desks answer a page past the end with the last one."""
    return not rows or [row.id for row in rows] == [row.id for row in before]


def past_page(cursor: Cursor, rows: Sequence[Row]) -> Cursor:
    top = cursor.top or max((row.updated for row in rows if row.updated), default=None)
    return Cursor(page=cursor.page + 1, top=top, through=cursor.through)


class Reader:
    def __init__(
        self,
        settings: Settings,
        redis: Redis,
        desk: Desk,
        history: History,
        *,
        until: float = math.inf,
        progress: Callable[[State, int, int | None], None] = lambda state, done, total: None,
    ) -> None:
        """`until` is on the monotonic clock."""
        self._desk, self._history, self._until, self._progress = desk, history, until, progress
        self._with_comments = settings.learning.comments_for_newest
        self._identity = LearnedTraits(redis).identity()
        self._failures_in_a_row = 0
        self.read_ids: set[int] = set()
        self.failed_ids: set[int] = set()
        self.skipped: dict[str, Skipped] = {}

    def read(self) -> None:
        """Read what has closed since the last pass. Raises UnavailableError when time or budget runs out."""
        states = self._desk.capabilities().states
        for case in set(self._history.unread()) - self.failed_ids:
            self._read_case(Row(id=case, number=""), comments=True)
        for state in (state for state in FINISHED if state in states):
            resumed = self._history.cursor(state).page > 1
            self._walk(state, states[state])
            if resumed:  # More may have closed during the pause, above where it went on.
                self._walk(state, states[state])

    def _walk(self, state: State, status: int) -> None:
        cursor = self._history.cursor(state)
        before: list[Row] = []
        while True:
            self._check_time()
            page = self._list(state, status, cursor.page)
            if is_past_the_end(page.rows, before):
                break
            passed = (cursor.page - 1) * max(len(before), len(page.rows))
            caught_up = self._is_caught_up(page.rows, cursor)
            self._read_page(state, page, passed)
            cursor = past_page(cursor, page.rows)
            if caught_up or passed + len(page.rows) >= min(page.total or math.inf, self._history.limit):
                break
            self._history.move(state, cursor)
            before = page.rows
        self._history.move(state, Cursor(through=cursor.top or cursor.through))

    def _list(self, state: State, status: int, number: int) -> Page:
        """One page of the finished cases, the last changed first."""
        try:
            return self._page(status, number, PAGE)
        except NO_FAULT_OF_THE_CASE:
            raise
        except Exception:
            return self._list_in_parts(state, status, number)

    def _list_in_parts(self, state: State, status: int, number: int) -> Page:
        """One odd case can spoil a page. Asked for in the smallest pages, it costs only its nine neighbours."""
        rows: dict[int, Row] = {}
        failures_in_a_row = 0
        for passed in range((number - 1) * PAGE, number * PAGE, SMALLEST_PAGE):
            try:
                rows |= {row.id: row for row in self._page(status, passed // SMALLEST_PAGE + 1, SMALLEST_PAGE).rows}
            except NO_FAULT_OF_THE_CASE:
                raise
            except Exception as error:
                if (failures_in_a_row := failures_in_a_row + 1) >= MAX_PARTS_FAILED_IN_A_ROW:
                    raise
                self._skip(f"Places {passed + 1} to {passed + SMALLEST_PAGE} of the {state} cases", error)
            else:
                failures_in_a_row = 0
        return Page(list(rows.values()), None)

    def _page(self, status: int, number: int, size: int) -> Page:
        return self._desk.cases(Priority.SPARE, status=status, sort="updated", order="DESC", page=number, limit=size)

    def _is_caught_up(self, rows: Sequence[Row], cursor: Cursor) -> bool:
        known = not self._history.unknown(rows[-1:])
        through = cursor.through and cursor.through - OVERLAP_SECONDS
        return (known and is_older(rows, through)) or is_older(rows, self._history.oldest_kept())

    def _read_page(self, state: State, page: Page, passed: int) -> None:
        oldest = self._history.oldest_kept()
        places = {row.id: place for place, row in enumerate(page.rows, passed)}
        wanted = [row for row in self._history.unknown(page.rows) if self._is_worth_reading(row, oldest)]
        total = page.total and min(page.total, self._history.limit)
        done = passed + len(page.rows) - len(wanted)
        self._progress(state, done, total)
        with ThreadPoolExecutor(AT_ONCE, "history") as pool:
            # An error here cancels the reads that have not begun.
            reads = pool.map(lambda row: self._read_case(row, comments=places[row.id] < self._with_comments), wanted)
            for count, _ in enumerate(reads, 1):
                self._progress(state, done + count, total)

    def _is_worth_reading(self, row: Row, oldest_kept: float | None) -> bool:
        if row.state not in FINISHED or row.id in self.failed_ids:
            return False
        return oldest_kept is None or (row.updated or 0) > oldest_kept

    def _read_case(self, row: Row, *, comments: bool) -> None:
        self._check_time()
        try:
            if closed := self._closed_case(row, comments=comments):
                self._history.add([closed])
                self.read_ids.add(closed.id)
            else:
                self._history.failed(row.id)
        except NO_FAULT_OF_THE_CASE:
            raise
        except Exception as error:  # Whatever is odd about one case, the others are still worth reading.
            self._give_up(row, error)
        else:
            self._failures_in_a_row = 0

    def _closed_case(self, row: Row, *, comments: bool) -> ClosedCase | None:
        """None if it has been reopened."""
        case = self._desk.case(row.id, Priority.SPARE, comments=comments)
        if not (comments or is_confirmed(case, self._identity) or resolved_by_fleet(case)):
            case = self._desk.case(row.id, Priority.SPARE)  # A technician's comment may yet confirm it.
        return condense(case, self._identity, row.updated) if case.state in FINISHED else None

    def _give_up(self, row: Row, error: Exception) -> None:
        self._history.failed(row.id)
        self.failed_ids.add(row.id)
        self._skip(f"Case Id {row.id}", error)
        if isinstance(error, CaseNotFoundError):
            return
        self._failures_in_a_row += 1
        if self._failures_in_a_row >= MAX_FAILURES_IN_A_ROW:
            self._failures_in_a_row = 0
            if not any(map(self._is_shown, self._controls())):
                raise FleetError(f"the desk lists its closed cases but does not show them: {cause_of(error)}")

    def _skip(self, what: str, error: Exception) -> None:
        self.skipped[what] = Skipped(what=what, cause=cause_of(error))
        log.info("closed_case_skipped", what=what, cause=cause_of(error))

    def _controls(self) -> Iterator[int]:
        """Cases that tell a run of odd ones from a desk that shows none: some read before, then the oldest."""
        yield from self._history.newest_ids(CONTROLS)
        states = self._desk.capabilities().states
        for status in (states[state] for state in FINISHED if state in states):
            oldest = self._desk.cases(Priority.SPARE, status=status, sort="updated", order="ASC", limit=SMALLEST_PAGE)
            yield from (row.id for row in oldest.rows[:CONTROLS])

    def _is_shown(self, case: int) -> bool:
        try:
            self._desk.case(case, Priority.SPARE, comments=False)
        except NO_FAULT_OF_THE_CASE:
            raise
        except Exception:
            return False
        return True

    def _check_time(self) -> None:
        if time.monotonic() > self._until:
            raise UnavailableError("the time for reading is over", 0)
