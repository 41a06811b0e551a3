"""The hours in which a runbook may run, such as `mon-fri 22:00-06:00`. They go by the clock on the team's wall."""

import re
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

from shared.text.weekdays import weekday

SPAN = re.compile(r"(\d{1,2})(?::([0-5]\d))?\s*[-–]\s*(\d{1,2})(?::([0-5]\d))?$")
DAY = timedelta(days=1)
DAYS_AHEAD = 15
"""A weekly window can fall wholly in the hour that daylight saving skips, and then the next is two weeks off."""


class Window(NamedTuple):
    days: frozenset[int]
    """Those on which it opens. Monday is 0."""
    opens: timedelta
    closes: timedelta
    """Since the midnight before it opens, so more than a day if it runs across midnight."""

    def on(self, day: date, zone: tzinfo | None) -> tuple[float, float]:
        midnight = datetime.combine(day, time(), zone)
        return (midnight + self.opens).timestamp(), (midnight + self.closes).timestamp()


def parse_window(text: str) -> Window:
    """Days, hours, or days and then hours. Raises ValueError with the cause."""
    span = SPAN.search(text.strip())
    days = text.strip()[: span.start() if span else None].strip()
    if not (span or days):
        raise ValueError('needs days, hours or both, such as "mon-fri 22:00-06:00"')
    opens, closes = _hours(span) if span else (timedelta(), DAY)
    return Window(_days(days) if days else frozenset(range(7)), opens, closes)


def checked_window(text: str) -> str:
    parse_window(text)
    return text.strip()


def next_opening(hours: Iterable[str], now: float, zone: tzinfo | None) -> float:
    """The first moment from `now` on that lies within the hours. With none, that is `now`."""
    today = datetime.fromtimestamp(now, zone).date()
    days = [today + ahead * DAY for ahead in range(-1, DAYS_AHEAD)]
    spans = [each.on(day, zone) for each in map(parse_window, hours) for day in days if day.weekday() in each.days]
    return min((max(opens, now) for opens, closes in spans if max(opens, now) < closes), default=now)


def _hours(span: re.Match[str]) -> tuple[timedelta, timedelta]:
    opens, closes = (timedelta(hours=int(span[n]), minutes=int(span[n + 1] or 0)) for n in (1, 3))
    if opens >= DAY or closes > DAY:
        raise ValueError(f"{span[0]!r} is not within 00:00-24:00")
    if opens == closes:
        raise ValueError(f"{span[0]!r} opens and closes at once; leave the hours out to mean the whole day")
    return opens, closes if closes > opens else closes + DAY


def _days(text: str) -> frozenset[int]:
    days: set[int] = set()
    for part in text.split(","):
        ends = [weekday(name) for name in re.split("[-–]", part)]
        first, last = ends[0], ends[-1]
        if first is None or last is None or len(ends) > 2:
            raise ValueError(f'{part.strip()!r} is not a day or a range of days; write "mon-fri 22:00-06:00"')
        days.update((first + n) % 7 for n in range((last - first) % 7 + 1))
    return frozenset(days)
