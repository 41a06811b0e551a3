"""The poll: pending cases, the last changed first, down to the watermark under which all have been seen."""

import json
from collections.abc import Sequence
from typing import Literal, NamedTuple

from scheduler.departures import Departures
from scheduler.desk_clock import clock_offset
from scheduler.listing import PAGE, Filters, Lister
from shared.case import Row
from shared.store.fleet.rate_limit import Priority
from shared.store.scheduling.polls import Watermark

OVERLAP_SECONDS = 3
MOST_PAGES = 20
LONGEST_PAUSE = 60
DISTRUSTED_ROWS = 9
"""At the top of a full page. One row with a date from the future would hide every later change."""
Sort = Literal["updated", "created"]


class PagesRead(NamedTuple):
    """What one poll of one listing has read so far."""

    dates: Sequence[float] = ()
    """Of all the rows that have one, in the order listed."""
    totals: Sequence[int | None] = ()
    """How many cases the listing had at each page, if the desk says."""
    has_more: bool = False
    """There are rows beyond the last page read."""
    rows: Sequence[Row] = ()


def poll(lister: Lister, departures: Departures) -> None:
    """Poll every listing of the scope, if it is time to."""
    store, poll_seconds = lister.store, lister.settings.poll_seconds
    began = store.clock()
    if not is_due(began, store.polls.next_at(), poll_seconds):
        return
    # SQL sorts a case that was never edited last, if its `updated` is null until then.
    sorts: tuple[Sort, ...] = ("updated", "created") if store.polls.has_undated_rows() else ("updated",)
    reads = [_poll_listing(lister, filters, sort) for filters in lister.filter_sets() for sort in sorts]
    requests = sum(len(each.totals) for each in reads)
    seconds = pause(requests, lister.desk.bucket.limit(), poll_seconds, busy=store.backlog.has_unclaimed())
    # A little early, so that the tick that is due does not find it closed.
    store.polls.record(ended=store.clock(), next_at=began + seconds - min(poll_seconds, 1) / 2)
    is_one_page = requests == len(reads) and not any(each.has_more for each in reads)
    is_whole = is_one_page and lister.filter_sets() == [{}] and not lister.settings.scope.max_age_days
    departures.notice([row for each in reads for row in each.rows], is_whole=is_whole, began=began)


def _poll_listing(lister: Lister, filters: Filters, sort: Sort) -> PagesRead:
    """Read down to the watermark, and move it."""
    store, name = lister.store, json.dumps([sort, filters])
    watermark = store.polls.watermark(name)
    if watermark is None and store.polls.was_polled(name):
        store.full_scans.ask_soon()  # It is unreadable, so nobody knows how far down the polls had read.
    began = store.clock()
    read = _read_page(lister, filters, sort, PagesRead())
    while needs_next_page(read, watermark):
        read = _read_page(lister, filters, sort, read)
    if may_have_missed_rows(read, watermark):
        store.full_scans.ask_soon()
    if (offset := clock_offset(watermark, read.dates, store.clock())) is not None:
        store.desk_traits.learn_clock_offset(offset)
    store.polls.set_watermark(name, moved(watermark, read, began=began, now=store.clock()))
    return read


def _read_page(lister: Lister, filters: Filters, sort: Sort, before: PagesRead) -> PagesRead:
    number = len(before.totals) + 1
    page = lister.take_in(Priority.POLL, number, sort=sort, order="DESC", **filters)
    dates = [row.updated if sort == "updated" else row.created for row in page.rows]
    return PagesRead(
        dates=[*before.dates, *filter(None, dates)],
        totals=[*before.totals, page.total],
        has_more=has_more_rows(number, len(page.rows), page.total),
        rows=[*before.rows, *page.rows],
    )


def is_due(now: float, next_at: float, poll_seconds: float) -> bool:
    """Whether to poll now. A time further off than any pause is damaged, and must not stop the polls."""
    return now >= next_at or next_at - now > max(poll_seconds, LONGEST_PAUSE)


def pause(requests: int, per_minute: int, poll_seconds: float, *, busy: bool) -> float:
    """Seconds from one poll, which took `requests`, to the next.

    While cases wait, polls take 2% of the budget, or up to 5% if that is what notices an urgent case within five
    seconds. An idle fleet polls ten times as often, which leaves most of a small limit for the cases that will come.
    """
    cost_seconds = 60 * requests / per_minute
    at_two_percent, at_five_percent = cost_seconds / 0.02, cost_seconds / 0.05
    under_load = min(max(min(at_two_percent, 5), at_five_percent), LONGEST_PAUSE)
    return max(poll_seconds, under_load if busy else under_load / 10)


def has_more_rows(page: int, rows: int, total: int | None) -> bool:
    """Whether another page follows this one. A desk may give smaller pages than it is asked for."""
    if rows >= PAGE:
        return True
    return rows > 0 and total is not None and total > page * rows


def needs_next_page(read: PagesRead, watermark: Watermark | None) -> bool:
    if watermark is None:
        return False  # The first poll leaves what lies deeper to the full scan.
    if not (read.has_more and read.dates) or len(read.totals) >= MOST_PAGES:
        return False
    return read.dates[-1] > watermark.settled


def may_have_missed_rows(read: PagesRead, watermark: Watermark | None) -> bool:
    """Whether a changed case may lie outside what this poll has read, so that only a full scan would find it."""
    if len(read.totals) >= MOST_PAGES:
        return True
    if len(read.totals) > 1 and (None in read.totals or len(set(read.totals)) > 1):
        return True  # Rows may have slipped from one page to another while they were read.
    if not read.has_more:
        return False
    if not read.dates:
        return True  # Nothing says that the changed cases come first.
    return watermark is not None and _changed_out_of_sight(read, watermark)


def _changed_out_of_sight(read: PagesRead, watermark: Watermark) -> bool:
    top = max(read.dates)
    if top < watermark.settled:
        return True  # The latest changes are gone. After a restore of the desk, their cases lie deeper.
    total = read.totals[-1]
    has_grown = bool(watermark.total and total and total > watermark.total)
    return has_grown and top <= watermark.top  # A case has come in, and not at the top.


def moved(watermark: Watermark | None, read: PagesRead, *, began: float, now: float) -> Watermark:
    """The watermark after a poll that was made between `began` and `now`."""
    if not read.dates:
        return watermark or Watermark(settled=0, newest=0, newest_seen=began)
    dates = sorted(read.dates, reverse=True)
    top, total = dates[0], read.totals[-1]
    if watermark and began - watermark.newest_seen < OVERLAP_SECONDS:
        return watermark.model_copy(update={"top": top, "total": total})
    newest = dates[DISTRUSTED_ROWS] if len(dates) >= PAGE else dates[-1]
    settled = watermark.newest if watermark else dates[-1]
    return Watermark(settled=settled, newest=newest, newest_seen=now, top=top, total=total)
