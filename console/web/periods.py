"""The periods that the chart and the list of cases share, in the team's time zone."""

from typing import Literal, NamedTuple

from console.words import Words
from shared.store.keys import HOUR

PeriodName = Literal["day", "week", "month"]


class Period(NamedTuple):
    slots: int
    slot_seconds: int
    label: str
    """The form of a slot's time."""

    def start(self, now: float, say: Words) -> float:
        """When the first slot began. The last holds `now`."""
        offset = say.local(now).utcoffset()
        into_slot = (now + (offset.total_seconds() if offset else 0)) % self.slot_seconds
        return round(now - into_slot) - (self.slots - 1) * self.slot_seconds


PERIODS: dict[PeriodName, Period] = {
    "day": Period(24, HOUR, "minute"),
    "week": Period(28, 6 * HOUR, "hour"),
    "month": Period(30, 24 * HOUR, "day"),
}


def offered(keep_days: float) -> list[PeriodName]:
    """A month's chart of a week's cases would show three weeks with no work."""
    return ["day", "week", "month"] if keep_days > 7 else ["day", "week"]
