"""The full pass over every pending case: at start, hourly, and whenever a poll may have missed a row.

It goes a few pages at a time in spare budget, and any scheduler can go on with it.
"""

import math
import time
from typing import Literal, cast, get_args

from pydantic import BaseModel

from scheduler.listing import PAGE, Listing
from shared.run.record import Entry
from shared.store import Store, records
from shared.store.cases.backlog import Place
from shared.store.cases.states import Listing as WaitingList
from shared.store.fleet.rate_limit import Priority

SURVEY, ASKED, SEEN = "kf:survey", "kf:survey:asked", "kf:survey:seen"
EVERY_SECONDS = 3_600
STARVED_SECONDS = 30
SLICE_SECONDS = 5


class Survey(BaseModel):
    began: float
    names: list[str]
    """Learning who the fleet is turns some technicians' cases into orphans, so it calls for another pass."""
    lane: int = 0
    leg: Literal["unassigned", "all"] = "unassigned"
    page: int = 1
    backwards: bool = False
    pages: int = 0
    advanced: float = 0
    ended: float | None = None


def ask_soon(store: Store) -> None:
    store.redis.set(ASKED, 1)


def start_afresh(store: Store) -> None:
    store.redis.delete(SURVEY)


def go_on(listing: Listing) -> None:
    store = listing.store
    stored = cast(str | None, store.redis.get(SURVEY))
    survey = records.read(store.redis, Survey, stored)
    restored = listing.restores.noticed()
    after_restore = survey is not None and survey.began < restored <= store.clock()
    if after_restore:
        _read_waiting_cases(store)
    if survey is None or after_restore or _is_due(listing, survey):
        store.redis.delete(ASKED, SEEN)
        leg: Literal["unassigned", "all"] = "all" if survey else "unassigned"
        survey = Survey(began=store.clock(), advanced=store.clock(), names=_names(store), leg=leg)
    until = time.monotonic() + SLICE_SECONDS
    while survey.ended is None and time.monotonic() < until:
        _turn_page(listing, survey)
        store.redis.set(SURVEY, survey.model_dump_json())


def _read_waiting_cases(store: Store) -> None:
    """The operator's lists may name cases that the desk no longer has, and no listing shows those."""
    waiting = (each for name in get_args(WaitingList) for each in store.case_states.listed(name))
    store.backlog.add((Entry(row=each.entry.row, first_seen=store.clock()), Place.BACK) for each in waiting)


def _names(store: Store) -> list[str]:
    return sorted(
        filter(None, (store.desk_traits.identity(), *store.desk_traits.aliases(), *store.desk_traits.suspects()))
    )


def _is_due(listing: Listing, survey: Survey) -> bool:
    if survey.ended is None:
        return False
    store = listing.store
    rested = store.clock() - survey.ended
    asked = store.redis.exists(ASKED) or _names(store) != survey.names
    # However often it is asked for, it takes at most a twentieth of the budget.
    least = max(10, 20 * 60 * survey.pages / listing.desk.bucket.limit())
    return rested > EVERY_SECONDS or bool(asked and rested > least)


def _turn_page(listing: Listing, survey: Survey) -> None:
    store, lanes = listing.store, listing.lanes()
    lane = lanes[survey.lane % len(lanes)]
    if survey.leg == "unassigned":
        # A quick look for the likeliest work, so that a fresh fleet starts on the most urgent of it.
        found = listing.take_in(Priority.POLL, lane, survey.page, unassigned=1, sort="priority", order="DESC")
        more = len(found.rows) >= PAGE and survey.page < min(10, listing.desk.capabilities().per_minute // 60)
        survey.page += 1
    else:
        starved = store.clock() - survey.advanced > STARVED_SECONDS
        found = listing.take_in(
            Priority.POLL if starved else Priority.SPARE, lane, survey.page, sort="created", order="ASC"
        )
        if found.rows:
            store.redis.sadd(SEEN, *(row.id for row in found.rows))
        more = _aim(survey, len(found.rows), found.total)
        if more and found.total is None and store.runs.in_flight():
            ask_soon(store)
    survey.pages, survey.advanced = survey.pages + 1, store.clock()
    if not more:
        survey.lane, survey.page, survey.backwards = survey.lane + 1, 1, False
    if survey.lane >= len(lanes) and survey.leg == "unassigned":
        survey.lane, survey.leg = 0, "all"
    elif survey.lane >= len(lanes):
        store.case_states.prune(SEEN, survey.began, survey.began - listing.settings.keep_days * 86_400)
        store.redis.delete(SEEN)
        survey.ended = store.clock()


def _aim(survey: Survey, rows: int, total: int | None) -> bool:
    """Choose the next page, if there is one.

    From the last page to the first: a case that is resolved meanwhile then moves rows to pages still to be read.
    """
    if survey.backwards:
        survey.page -= 1
        return survey.page > 0
    if total is not None:
        survey.page, survey.backwards = math.ceil(total / max(rows, 1)), True
        return total > rows > 0
    survey.page += 1
    return rows >= PAGE
