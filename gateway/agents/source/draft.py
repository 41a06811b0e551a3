"""What has been read so far of one agent, and the ways in which a line of its file can bind it."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from gateway.agents.source.syntax import Item
from gateway.policy.rules import ANY, Act, Gap, Limits, Rule

UNIT_SECONDS = {"ms": 0.001, "millisecond": 0.001, "s": 1, "second": 1, "m": 60, "minute": 60, "h": 3600, "hour": 3600}
UNIT_SECONDS |= {"d": 86_400, "day": 86_400}


@dataclass
class Draft:
    source: str
    names: set[str]
    """What a condition may start from."""
    policies: list[tuple[Rule, ...]] = field(default_factory=list)
    limits: Limits = field(default_factory=Limits)
    gaps: list[Gap] = field(default_factory=list)

    def text(self, items: list[Item]) -> str:
        return self.source[items[0].start : items[-1].end] if items else ""

    def tighten(self, name: str, value: float) -> None:
        """Sets a limit. Of two values for it, the lower holds."""
        changed: dict[str, Any] = {name: min(value, getattr(self.limits, name) or value)}
        self.limits = replace(self.limits, **changed)

    def deny(self, line: int, acts: frozenset[Act] = frozenset([ANY])) -> None:
        self.policies.append((Rule(False, acts, lambda _facts: True, line),))

    def note(self, line: int, what: str) -> None:
        self.gaps.append(Gap(line, what))


def unit_seconds(unit: str) -> float | None:
    return UNIT_SECONDS.get(unit) or UNIT_SECONDS.get(unit.removesuffix("s"))


def seconds(text: str) -> float | None:
    """A time such as `30.seconds`, `5m` or `3000ms`. A bare number is seconds."""
    found = re.fullmatch(r"([0-9]{1,9})[. ]?([a-z]*)", text)
    unit = found and unit_seconds(found[2] or "s")
    return int(found[1]) * unit if found and unit else None
