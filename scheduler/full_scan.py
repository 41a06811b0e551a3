"""The full scan of every pending case: at start, hourly, and whenever a poll may have missed a row.

It goes a few pages at a time in spare budget, and any scheduler can go on with it.
"""

import math
import time
from typing import NamedTuple, get_args

from scheduler.listing import PAGE, Filters, Lister
from shared.run.record import Entry
from shared.store import Store
from shared.store.cases.backlog import Place
from shared.store.cases.states import Listing
from shared.store.fleet.rate_limit import Priority
from shared.store.full_scan_record import FullScan, Phase

EVERY_SECONDS = 3_600
LEAST_REST_SECONDS = 10
BUDGET_SHARE = 1 / 20
"""The most that scans take, however often one is asked for."""
STARVED_SECONDS = 30
"""After this long with no spare budget, a page is asked for as urgently as a poll's."""
SLICE_SECONDS = 5
MOST_UNASSIGNED_PAGES = 10


class NextPage(NamedTuple):
    number: int
    backwards: bool = False


def go_on(lister: Lister) -> None:
    """Scan for a few seconds, if a scan is under way or due."""
    scan = _current_scan(lister)
    until = time.monotonic() + SLICE_SECONDS
    while scan.ended is None and time.monotonic() < until:
        scan = _scan_page(lister, scan)
        if scan.ended is not None:
            _forget_finished_cases(lister, scan)
        lister.store.full_scans.save(scan)


def _current_scan(lister: Lister) -> FullScan:
    store = lister.store
    scan = store.full_scans.latest()
    if scan is None:
        return _begin(store, "unassigned")
    if scan.began < store.restores.noticed() <= store.clock():
        _queue_waiting_cases(store)
        return _begin(store, "all")
    if scan.ended is None:
        return scan
    wanted = store.full_scans.is_asked_for() or _fleet_names(store) != scan.names
    due = is_due(store.clock() - scan.ended, scan.pages, lister.desk.bucket.limit(), wanted=wanted)
    return _begin(store, "all") if due else scan


def _begin(store: Store, phase: Phase) -> FullScan:
    store.full_scans.begin()
    return FullScan(began=store.clock(), advanced=store.clock(), names=_fleet_names(store), phase=phase)


def _fleet_names(store: Store) -> list[str]:
    traits = store.desk_traits
    return sorted(filter(None, (traits.identity(), *traits.aliases(), *traits.suspects())))


def _queue_waiting_cases(store: Store) -> None:
    """After a restore the operator's lists may name cases that the desk no longer has, and no listing shows those."""
    waiting = (each for name in get_args(Listing) for each in store.case_states.listed(name))
    store.backlog.add((Entry(row=each.entry.row, first_seen=store.clock()), Place.BACK) for each in waiting)


def _scan_page(lister: Lister, scan: FullScan) -> FullScan:
    filter_sets = lister.filter_sets()
    filters = filter_sets[scan.filter_set % len(filter_sets)]
    read = _read_unassigned_page if scan.phase == "unassigned" else _read_any_page
    return advanced(scan, read(lister, scan, filters), len(filter_sets), lister.store.clock())


def _read_unassigned_page(lister: Lister, scan: FullScan, filters: Filters) -> NextPage | None:
    page = lister.take_in(Priority.POLL, scan.page, unassigned=1, sort="priority", order="DESC", **filters)
    return next_unassigned_page(scan.page, len(page.rows), lister.desk.capabilities().per_minute)


def _read_any_page(lister: Lister, scan: FullScan, filters: Filters) -> NextPage | None:
    store = lister.store
    priority = Priority.POLL if store.clock() - scan.advanced > STARVED_SECONDS else Priority.SPARE
    page = lister.take_in(priority, scan.page, sort="created", order="ASC", **filters)
    store.full_scans.saw(row.id for row in page.rows)
    following = next_page(NextPage(scan.page, scan.backwards), len(page.rows), page.total)
    if following and page.total is None and store.runs.in_flight():
        store.full_scans.ask_soon()  # Going forwards, each case that is resolved moves a row to a page already read.
    return following


def _forget_finished_cases(lister: Lister, scan: FullScan) -> None:
    resolved_before = scan.began - lister.settings.keep_days * 86_400
    lister.store.case_states.prune(before=scan.began, resolved_before=resolved_before)
    lister.store.full_scans.forget_seen()


def is_due(rested: float, pages: int, per_minute: int, *, wanted: bool) -> bool:
    """Whether to scan again, `rested` seconds after a scan of so many pages."""
    if rested > EVERY_SECONDS:
        return True
    return wanted and rested > max(LEAST_REST_SECONDS, 60 * pages / per_minute / BUDGET_SHARE)


def next_unassigned_page(number: int, rows: int, per_minute: int) -> NextPage | None:
    """The quick look goes on for as many pages as one second's budget pays for."""
    has_more = rows >= PAGE and number < min(MOST_UNASSIGNED_PAGES, per_minute // 60)
    return NextPage(number + 1) if has_more else None


def next_page(read: NextPage, rows: int, total: int | None) -> NextPage | None:
    """The page to read after this one, if any.

    Where the desk gives a total, the scan goes from the last page to the first. A case that is resolved meanwhile
    then moves rows to pages that are still to be read.
    """
    if read.backwards:
        return NextPage(read.number - 1, backwards=True) if read.number > 1 else None
    if total is None:
        return NextPage(read.number + 1) if rows >= PAGE else None
    return NextPage(math.ceil(total / rows), backwards=True) if total > rows > 0 else None


def advanced(scan: FullScan, following: NextPage | None, filter_sets: int, now: float) -> FullScan:
    """The scan after one more page. At a listing's end it goes to the next set of filters, then to the next phase."""
    number, backwards = following or NextPage(1)
    scan = scan.model_copy(update={"pages": scan.pages + 1, "advanced": now, "page": number, "backwards": backwards})
    if following:
        return scan
    if scan.filter_set + 1 < filter_sets:
        return scan.model_copy(update={"filter_set": scan.filter_set + 1})
    if scan.phase == "unassigned":
        return scan.model_copy(update={"filter_set": 0, "phase": "all"})
    return scan.model_copy(update={"ended": now})
