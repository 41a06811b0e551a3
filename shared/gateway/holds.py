"""Holds: an operator's word that no fix may start on a target, a runbook or the whole fleet until a time."""

from collections.abc import Iterable
from datetime import datetime, tzinfo
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from shared.frozen_model import FrozenModel

LONGEST_HOLD_SECONDS = 366 * 86_400
LONGEST_LINE = 256
Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_LINE)]


class HoldOrder(FrozenModel):
    """What an operator asks for. With neither a runbook nor a target, it holds the whole fleet."""

    runbook: Line | None = None
    target: Line | None = None
    """A value that a runbook acts on, such as a printer's code or an account. Letter case does not matter."""
    until: float = Field(allow_inf_nan=False)
    """Seconds since 1970."""
    reason: Line

    @property
    def scope(self) -> str:
        """What is held, in words."""
        if self.runbook and self.target:
            return f"{self.target} in the runbook {self.runbook}"
        if self.runbook:
            return f"the runbook {self.runbook}"
        return self.target or "the whole fleet"

    def covers(self, runbook: str | None, names: Iterable[str]) -> bool:
        """Whether it stops a fix of this runbook, whose target goes by any of these names."""
        if self.runbook not in (None, runbook):
            return False
        return self.target is None or self.target.casefold() in {name.casefold() for name in names}


class Hold(HoldOrder):
    format: Literal[1] = 1
    id: str
    """Such as `H-3`."""
    by: str
    since: float

    def describe(self, zone: tzinfo | None) -> str:
        return f"{self.id}: {self.scope} until {time_text(self.until, zone)}: {self.reason}"


class Held(FrozenModel):
    """Why a fix may not start yet."""

    until: float
    """When it may, as things stand: the end of the hold, or the runbook's next hours after that."""
    until_text: str
    """The same, in the team's time zone."""
    hold: Hold | None = None
    """None if it only waits for the runbook's hours."""
    hours: tuple[str, ...] = ()
    """The runbook's hours, if they are part of the wait."""


def time_text(seconds: float, zone: tzinfo | None) -> str:
    """A time as notes and commands show it. With no zone it is the machine's."""
    return datetime.fromtimestamp(seconds).astimezone(zone).strftime("%Y-%m-%d %H:%M %Z")
