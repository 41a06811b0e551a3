"""The end of a hold, as an operator types it."""

import re
from datetime import date, datetime, time, timedelta, tzinfo

from shared.errors import FleetError
from shared.gateway.holds import LONGEST_HOLD_SECONDS, time_text
from shared.text.weekdays import weekday

EXAMPLES = '2h, 1h30m, 3d, 18:00, 6pm, "tomorrow 8:00", "monday 8am" or "2027-03-01 08:00"'
UNITS = {
    60: "m min mins minute minutes minuto minutos",
    3600: "h hr hrs hour hours hora horas",
    86_400: "d day days día días dia dias",
    7 * 86_400: "w week weeks semana semanas",
}
SECONDS = {unit: seconds for seconds, names in UNITS.items() for unit in names.split()}
AMOUNT = re.compile(r"(\d{1,6}(?:\.\d+)?)\s*([^\W\d]+)\s*")
CLOCK = re.compile(r"(?:^|\s)(\d{1,2})(?::(\d\d))?\s*(am|pm)?$")
LITTLE_WORDS = re.compile(r"\b(?:in|for|at|next|en|el|a las?)\b")
DAYS_AHEAD = {"today": 0, "hoy": 0, "tomorrow": 1, "mañana": 1, "manana": 1}
DAY = timedelta(days=1)


def read_until(typed: str, now: float, zone: tzinfo | None) -> float:
    """The moment that is meant, in seconds since 1970. A day with no time means its end, which is the safe side."""
    text = " ".join(LITTLE_WORDS.sub(" ", typed.casefold()).split())
    try:
        until = now + seconds if (seconds := _duration(text)) is not None else _moment(text, now, zone)
    except (ValueError, OverflowError):
        raise FleetError(f"{typed[:60]!r} is not a time that can be read in one way; write {EXAMPLES}") from None
    if until <= now:
        raise FleetError(f"{typed[:60]!r} has passed: it is now {time_text(now, zone)}")
    if until > now + LONGEST_HOLD_SECONDS:
        raise FleetError(f"{typed[:60]!r} is more than a year away; to stop a runbook for good, remove its file")
    return until


def _duration(text: str) -> float | None:
    amounts = AMOUNT.findall(text)
    if not amounts or AMOUNT.sub("", text) or any(unit not in SECONDS for _, unit in amounts):
        return None
    return sum(float(number) * SECONDS[unit] for number, unit in amounts)


def _moment(text: str, now: float, zone: tzinfo | None) -> float:
    clock = CLOCK.search(text)
    day_text = text[: clock.start() if clock else None]
    if not (day_text or (clock and (clock[2] or clock[3]))):
        raise ValueError("a bare number may be minutes, hours or a time of day")
    if not clock and re.match(r"\d{4}-\d\d-\d\d[t ]", text):
        written = datetime.fromisoformat(text.upper())
        return (written if written.tzinfo else written.replace(tzinfo=zone)).timestamp()
    since_midnight = _time_of_day(clock) if clock else DAY
    days = _days(day_text, datetime.fromtimestamp(now, zone).date())
    # `fold` takes the later of the two moments that a time names on the night when the clocks go back.
    walls = [datetime.combine(day, time(), zone) + since_midnight for day in days]
    moments = [max(wall.timestamp(), wall.replace(fold=1).timestamp()) for wall in walls]
    return next((each for each in moments if each > now), moments[0])


def _time_of_day(clock: re.Match[str]) -> timedelta:
    hour, minute, half = int(clock[1]), int(clock[2] or 0), clock[3]
    if half and not 1 <= hour <= 12:
        raise ValueError("no such hour")
    if half:
        hour = hour % 12 + (12 if half == "pm" else 0)
    if minute > 59 or (hour, minute) > (24, 0):
        raise ValueError("no such time")
    return timedelta(hours=hour, minutes=minute)


def _days(text: str, today: date) -> list[date]:
    """The days that may be meant, the soonest first."""
    if not text:
        return [today, today + DAY]
    if text in DAYS_AHEAD:
        return [today + DAYS_AHEAD[text] * DAY]
    if (named := weekday(text)) is not None:
        soonest = today + (named - today.weekday()) % 7 * DAY
        return [soonest, soonest + 7 * DAY]
    return [date.fromisoformat(text)]
