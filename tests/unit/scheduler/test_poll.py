import pytest

from scheduler.poll import PagesRead, has_more_rows, is_due, may_have_missed_rows, moved, needs_next_page, pause
from shared.store.scheduling.polls import Watermark

WATERMARK = Watermark(settled=100, newest=110, newest_seen=1_000, top=120, total=500)


@pytest.mark.parametrize(("next_at", "due"), [(0, True), (1_000, True), (1_001, False), (1_060, False), (1e18, True)])
def test_when_a_poll_is_due(next_at, due):
    assert is_due(1_000, next_at, poll_seconds=10) is due


@pytest.mark.parametrize(
    ("requests", "per_minute", "busy", "seconds"),
    [
        (1, 6_000, True, 2),
        (1, 1_000, True, 3),
        (1, 300, True, 5),
        (1, 60, True, 20),
        (9, 60, True, 60),
        (2, 60, False, 4),
    ],
)
def test_the_pause_between_polls_follows_the_budget(requests, per_minute, busy, seconds):
    assert pause(requests, per_minute, poll_seconds=2, busy=busy) == pytest.approx(seconds)


@pytest.mark.parametrize(
    ("page", "rows", "total", "more"),
    [(1, 100, None, True), (1, 99, None, False), (1, 20, 21, True), (2, 20, 40, False), (1, 0, 5, False)],
)
def test_whether_a_listing_has_another_page(page, rows, total, more):
    assert has_more_rows(page, rows, total) is more


NEXT_PAGE = {
    "still above the watermark": (PagesRead([130, 101], [500], True), WATERMARK, True),
    "down to the watermark": (PagesRead([130, 100], [500], True), WATERMARK, False),
    "the last page": (PagesRead([130, 101], [2], False), WATERMARK, False),
    "the first poll": (PagesRead([130, 101], [500], True), None, False),
    "rows with no dates": (PagesRead([], [500], True), WATERMARK, False),
    "twenty pages": (PagesRead([130, 101], [5_000] * 20, True), WATERMARK, False),
}
MISSED = {
    "one page with a change at the top": (PagesRead([130, 90], [501], True), False),
    "nothing new": (PagesRead([120, 90], [500], True), False),
    "two pages of a steady listing": (PagesRead([130, 90], [500, 500], True), False),
    "two pages of a listing that changed": (PagesRead([130, 90], [500, 499], True), True),
    "two pages with no total": (PagesRead([130, 90], [None, None], False), True),
    "twenty pages": (PagesRead([130, 101], [5_000] * 20, True), True),
    "a full page with no dates": (PagesRead([], [500], True), True),
    "a new case that is not at the top": (PagesRead([120, 90], [501], True), True),
    "dates that went back": (PagesRead([99, 90], [500], True), True),
    "the same, in a listing that was read whole": (PagesRead([99, 90], [2], False), False),
}


@pytest.mark.parametrize(("read", "watermark", "expected"), NEXT_PAGE.values(), ids=NEXT_PAGE)
def test_whether_a_poll_reads_on(read, watermark, expected):
    assert needs_next_page(read, watermark) is expected


@pytest.mark.parametrize(("read", "expected"), MISSED.values(), ids=MISSED)
def test_whether_a_poll_asks_for_a_full_scan(read, expected):
    assert may_have_missed_rows(read, WATERMARK) is expected


MOVES = {
    "an empty first poll": (None, [], 2_000, (0, 0)),
    "an empty later poll": (WATERMARK, [], 2_000, (100, 110)),
    "a first poll": (None, [130, 90], 2_000, (90, 90)),
    "a poll too soon to settle a date": (WATERMARK, [130, 115], 1_002, (100, 110)),
    "a later poll": (WATERMARK, [130, 115], 1_003, (110, 115)),
    "a full page led by a date from the future": (WATERMARK, [9e9, *range(299, 200, -1)], 2_000, (110, 291)),
}


@pytest.mark.parametrize(("before", "dates", "began", "expected"), MOVES.values(), ids=MOVES)
def test_how_a_poll_moves_the_watermark(before, dates, began, expected):
    after = moved(before, PagesRead(dates, [len(dates)]), began=began, now=began + 1)

    assert (after.settled, after.newest) == expected
