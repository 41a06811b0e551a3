"""A hold's end as people type it, and a runbook's hours. Madrid's clocks change on 28 March and 31 October 2027."""

import random
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from console.incidents.times import read_until
from shared.errors import FleetError
from shared.gateway.holds import time_text
from shared.project.hours import next_opening, parse_window

MADRID = ZoneInfo("Europe/Madrid")


def at(wall):
    return datetime.fromisoformat(wall).replace(tzinfo=MADRID).timestamp()


FRIDAY = at("2027-03-26 15:00")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("2h", "2027-03-26 17:00 CET"),
        ("1h30m", "2027-03-26 16:30 CET"),
        ("in 45 minutes", "2027-03-26 15:45 CET"),
        ("2 días", "2027-03-28 16:00 CEST"),
        ("18:00", "2027-03-26 18:00 CET"),
        ("8:30", "2027-03-27 08:30 CET"),
        ("6PM", "2027-03-26 18:00 CET"),
        ("12am", "2027-03-27 00:00 CET"),
        ("mañana a las 8", "2027-03-27 08:00 CET"),
        ("Monday at 8am", "2027-03-29 08:00 CEST"),
        ("fri 9:00", "2027-04-02 09:00 CEST"),
        ("friday", "2027-03-27 00:00 CET"),
        ("2027-04-05", "2027-04-06 00:00 CEST"),
        ("2027-04-05 08:00", "2027-04-05 08:00 CEST"),
        ("2027-04-05T08:00", "2027-04-05 08:00 CEST"),
        ("2027-04-05T08:00:00Z", "2027-04-05 10:00 CEST"),
        ("sunday 2:30", "2027-03-28 03:30 CEST"),
        ("2027-10-31 02:30", "2027-10-31 02:30 CET"),
    ],
)
def test_the_end_of_a_hold_is_read_in_the_teams_zone(typed, meant):
    assert time_text(read_until(typed, FRIDAY, MADRID), MADRID) == meant


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        *[(each, "write 2h") for each in ("", "8", "05/04/2027", "soon", "25:00", "13pm", "-2h", "2027-02-30")],
        ("today 9:00", "has passed"),
        ("0h", "has passed"),
        ("400d", "more than a year"),
    ],
)
def test_a_time_in_doubt_is_refused_with_its_cause(typed, cause):
    with pytest.raises(FleetError, match=cause):
        read_until(typed, FRIDAY, MADRID)


@pytest.mark.parametrize(
    ("hours", "now", "opens"),
    [
        ([], "2027-03-26 15:00", "2027-03-26 15:00 CET"),
        (["mon-fri 22:00-06:00"], "2027-03-26 15:00", "2027-03-26 22:00 CET"),
        (["mon-fri 22:00-06:00"], "2027-03-27 05:59", "2027-03-27 05:59 CET"),
        (["mon-fri 22:00-06:00"], "2027-03-27 06:00", "2027-03-29 22:00 CEST"),
        (["mon-fri 22:00-06:00", "sáb, dom"], "2027-03-27 06:00", "2027-03-27 06:00 CET"),
        (["fri-mon 9-17"], "2027-03-23 10:00", "2027-03-26 09:00 CET"),
        (["sat 22:00-06:00"], "2027-03-28 06:30", "2027-04-03 22:00 CEST"),
        (["sat 22:00-06:00"], "2027-10-31 05:30", "2027-10-31 05:30 CET"),
        (["sun 02:00-03:00"], "2027-03-21 12:00", "2027-04-04 02:00 CEST"),
    ],
)
def test_hours_go_by_the_wall_clock_across_midnight_and_daylight_saving(hours, now, opens):
    assert time_text(next_opening(hours, at(now), MADRID), MADRID) == opens


def test_a_fix_may_run_exactly_when_the_wall_clock_shows_its_hours():
    chance = random.Random(7)
    for _ in range(500):
        now = at(chance.choice(["2027-03-25", "2027-10-28"])) + chance.uniform(0, 7 * 86_400)
        wall = datetime.fromtimestamp(now, MADRID)
        is_within = (wall.weekday() in (4, 5) and wall.hour >= 22) or (wall.weekday() in (5, 6) and wall.hour < 6)

        assert (next_opening(["fri,sat 22:00-06:00"], now, MADRID) == now) == is_within


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "needs days"), ("weekdays 9-17", "not a day"), ("22:00-25:00", "not within"), ("8:00-8:00", "whole day")],
)
def test_hours_that_cannot_be_read_name_the_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_window(text)
