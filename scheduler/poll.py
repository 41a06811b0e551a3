"""The poll: pending cases by `updated`, newest first, down to what has been seen already."""

import json
from typing import Literal, cast

from pydantic import BaseModel

from scheduler import full_scan
from scheduler.listing import PAGE, UNDATED, Lane, Listing
from shared.store import LAST_POLL, records
from shared.store.cases.runs import STARTING
from shared.store.fleet.rate_limit import Priority

NEXT_POLL, WATERMARKS = "kf:poll:next", "kf:poll:watermarks"
OVERLAP_SECONDS = 3
MOST_PAGES = 20
Sort = Literal["updated", "created"]


class Watermark(BaseModel):
    """Dates tie and commits lag, so a date is `settled` only by a poll made a while after it was seen."""

    settled: float
    newest: float
    newest_seen: float
    top: float = 0
    total: int | None = None


def pause_under_load(requests: int, per_minute: int) -> float:
    """2% of the budget, or up to 5% if that is what notices an urgent case within a few seconds."""
    seconds = 60 * requests / per_minute
    return min(max(min(seconds / 0.02, 5), seconds / 0.05), 60)


def poll(listing: Listing) -> None:
    store, redis = listing.store, listing.store.redis
    began = store.clock()
    if began < float(redis.get(NEXT_POLL) or 0):
        return
    # SQL sorts a case that was never edited last, if its `updated` is null until then.
    sorts: tuple[Sort, ...] = ("updated", "created") if redis.exists(UNDATED) else ("updated",)
    requests = sum(_poll_lane(listing, lane, sort) for lane in listing.lanes() for sort in sorts)
    pause = listing.settings.poll_seconds
    # Even an idle fleet leaves most of a small limit for the cases that will come.
    busy = pause_under_load(requests, listing.desk.bucket.limit())
    pause = max(pause, busy if len(store.backlog) or redis.scard(STARTING) else busy / 10)
    # A little early, so that the beat that is due does not find it closed.
    redis.mset({NEXT_POLL: began + pause - min(listing.settings.poll_seconds, 1) / 2, LAST_POLL: store.clock()})


def _poll_lane(listing: Listing, lane: Lane, sort: Sort) -> int:
    store, name = listing.store, json.dumps([sort, lane])
    stored = cast(str | None, store.redis.hget(WATERMARKS, name))
    mark = records.read(store.redis, Watermark, stored)
    if stored and not mark:
        full_scan.ask_soon(store)  # Nobody knows how far down the polls had read.
    began, totals = store.clock(), set()
    dates: list[float] = []
    for page in range(1, MOST_PAGES + 1):
        found = listing.take_in(Priority.POLL, lane, page, sort=sort, order="DESC")
        dates += filter(None, (getattr(row, sort) for row in found.rows))
        totals.add(found.total)
        full = len(found.rows) >= PAGE or (found.total or 0) > page * len(found.rows) > 0
        # The first poll leaves what lies deeper to the survey.
        if not (full and mark and dates and dates[-1] > mark.settled):
            break
    if page == MOST_PAGES or (page > 1 and (len(totals) > 1 or None in totals)) or (full and not dates):
        full_scan.ask_soon(store)  # Rows may have slipped between two pages, or lie beyond them.
    if dates:
        if mark and mark.total and (found.total or 0) > mark.total and max(dates) <= mark.top and full:
            full_scan.ask_soon(store)  # A case has come in, and not at the top.
        if mark and full and max(dates) < mark.settled:
            full_scan.ask_soon(store)  # The latest changes are gone. After a restore, their cases lie deeper.
        moved = _moved(mark, dates, began, store.clock()).model_copy(update={"top": max(dates), "total": found.total})
        store.redis.hset(WATERMARKS, name, moved.model_dump_json())
    elif not mark:
        store.redis.hset(WATERMARKS, name, Watermark(settled=0, newest=0, newest_seen=began).model_dump_json())
    return page


def _moved(mark: Watermark | None, dates: list[float], began: float, now: float) -> Watermark:
    # One row with a date from the future would hide every later change, so the lead is left out of a full page.
    newest = sorted(dates)[-min(len(dates), 10)] if len(dates) >= PAGE else min(dates)
    if mark is None:
        return Watermark(settled=min(dates), newest=newest, newest_seen=now)
    if began - mark.newest_seen < OVERLAP_SECONDS:
        return mark
    return Watermark(settled=mark.newest, newest=newest, newest_seen=now)
