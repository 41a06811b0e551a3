"""The figures of `status` and of the console's first page."""

from types import SimpleNamespace

from console.cli.operating.status_output import show_status
from console.operations.status import read_status
from shared.store import keys
from shared.store.keys import DAY


def printed_status(fleet, capsys):
    show_status(
        read_status(SimpleNamespace(settings=fleet.settings, redis=fleet.redis, store=fleet.store, gateway=None))
    )
    return " ".join(capsys.readouterr().out.split())


def test_what_shadow_mode_would_have_done_is_not_shown_after_going_live(make, capsys):
    fleet = make(shadow=True)
    fleet.outage()
    fleet.run()
    assert "Would be 1 resolved" in printed_status(fleet, capsys)

    fleet.settings = fleet.settings.model_copy(update={"shadow": False})
    fleet.start()
    fleet.run()

    live = printed_status(fleet, capsys)
    assert "Last 24 h 1 resolved" in live and "Would be" not in live


def test_the_weeks_total_counts_each_case_exactly_once(make):
    fleet = make()
    archive, monday = fleet.store.archive, fleet.now // DAY * DAY

    archive.saw(list(range(1, 1_001)), monday)
    archive.saw(list(range(701, 2_001)), monday + DAY)

    assert [archive.seen(monday + days * DAY) for days in (1, 6, 7, 8)] == [2_000, 2_000, 1_300, 0]
    archive.saw([5], monday + 9 * DAY)
    assert fleet.redis.zcard(keys.SEEN) == 1


def test_the_weeks_total_keeps_the_cases_that_an_earlier_release_saw(make):
    fleet = make()
    fleet.redis.pfadd(f"kf:seen:{int(fleet.now // DAY) - 1}", 1, 2, 3)

    fleet.store.archive.saw([3, 4], fleet.now)

    assert [fleet.store.archive.seen(fleet.now + days * DAY) for days in (0, 6)] == [4, 2]
