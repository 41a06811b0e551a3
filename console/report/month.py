"""A calendar month in the team's time zone."""

import re
from datetime import UTC, datetime, tzinfo
from typing import NamedTuple

from shared.errors import FleetError


class Month(NamedTuple):
    year: int
    number: int

    @classmethod
    def of(cls, at: float, zone: tzinfo | None) -> "Month":
        local = datetime.fromtimestamp(at, UTC).astimezone(zone)
        return cls(local.year, local.month)

    def __str__(self) -> str:
        return f"{self.year}-{self.number:02d}"

    def plus(self, months: int) -> "Month":
        year, index = divmod(self.year * 12 + self.number - 1 + months, 12)
        return Month(year, index + 1)

    def start(self, zone: tzinfo | None) -> float:
        return datetime(self.year, self.number, 1, tzinfo=zone).timestamp()


def read_month(typed: str, now: float, zone: tzinfo | None) -> Month:
    """The month that somebody asks for. With nothing typed, the present one."""
    typed, present = typed.strip().lower(), Month.of(now, zone)
    if typed in ("", "last"):
        return present.plus(-1) if typed else present
    if not (found := re.fullmatch(r"(2\d{3})[-/](0?[1-9]|1[0-2])", typed, re.ASCII)):
        raise FleetError(f"{typed[:20]!r} is not a month: write it as {present}, or `last`")
    month = Month(int(found[1]), int(found[2]))
    if month > present:
        raise FleetError(f"{month} has not begun; the present month is {present}")
    return month
