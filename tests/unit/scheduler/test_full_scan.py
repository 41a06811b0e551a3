import pytest

from scheduler.full_scan import NextPage, advanced, is_due, next_page, next_unassigned_page
from shared.store.full_scan_record import FullScan


@pytest.mark.parametrize(
    ("rested", "pages", "wanted", "due"),
    [
        (3_599, 1, False, False),
        (3_601, 1, False, True),
        (9, 1, True, False),
        (11, 1, True, True),
        (199, 100, True, False),
        (201, 100, True, True),
    ],
)
def test_when_another_scan_is_due(rested, pages, wanted, due):
    assert is_due(rested, pages, per_minute=600, wanted=wanted) is due


@pytest.mark.parametrize(
    ("page", "rows", "per_minute", "expected"),
    [(1, 100, 600, NextPage(2)), (1, 99, 600, None), (1, 100, 60, None), (10, 100, 6_000, None)],
)
def test_how_far_the_quick_look_at_unassigned_cases_goes(page, rows, per_minute, expected):
    assert next_unassigned_page(page, rows, per_minute) == expected


PAGES = {
    "with a total, the last page is next": (NextPage(1), 100, 250, NextPage(3, backwards=True)),
    "also where the desk's pages are smaller": (NextPage(1), 20, 250, NextPage(13, backwards=True)),
    "then the one before": (NextPage(3, backwards=True), 50, 250, NextPage(2, backwards=True)),
    "down to the first": (NextPage(1, backwards=True), 100, 250, None),
    "one page holds all": (NextPage(1), 40, 40, None),
    "an empty page, whatever the total": (NextPage(1), 0, 40, None),
    "with no total, forwards": (NextPage(2), 100, None, NextPage(3)),
    "until a page is not full": (NextPage(3), 99, None, None),
}


@pytest.mark.parametrize(("read", "rows", "total", "expected"), PAGES.values(), ids=PAGES)
def test_which_page_is_next(read, rows, total, expected):
    assert next_page(read, rows, total) == expected


@pytest.mark.parametrize(
    ("phase", "filter_set", "following", "expected"),
    [
        ("all", 0, NextPage(4, backwards=True), ("all", 0, 4, True, None)),
        ("all", 0, None, ("all", 1, 1, False, None)),
        ("unassigned", 1, None, ("all", 0, 1, False, None)),
        ("all", 1, None, ("all", 1, 1, False, 50)),
    ],
)
def test_a_scan_goes_through_each_set_of_filters_in_each_phase(phase, filter_set, following, expected):
    before = FullScan(began=0, names=[], phase=phase, filter_set=filter_set, page=5, backwards=True)

    after = advanced(before, following, filter_sets=2, now=50)

    assert (after.phase, after.filter_set, after.page, after.backwards, after.ended) == expected
    assert (after.pages, after.advanced) == (1, 50)
