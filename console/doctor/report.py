"""What the doctor found."""

from typing import Literal

from pydantic import BaseModel

from shared.case import FrozenModel

Grade = Literal["ok", "note", "warn", "fail"]
"""Only `fail` would stop the fleet."""


class Check(FrozenModel):
    topic: str
    grade: Grade
    found: str
    cure: str = ""


class Line(FrozenModel):
    """One line of `[desk.fields]`."""

    expression: str
    guess: bool = False
    """The answers allow another reading."""


class Report(BaseModel):
    format: Literal[1] = 1
    checks: list[Check] = []
    keys: dict[str, dict[str, str]] = {}
    """For each kind of answer, its keys and their types. Never a value."""
    proposal: dict[str, Line] = {}
    """The whole table, with the lines that are already set and still hold."""

    @property
    def ready(self) -> bool:
        return all(check.grade != "fail" for check in self.checks)

    def add(self, topic: str, grade: Grade, found: object, cure: str = "") -> None:
        self.checks.append(Check(topic=topic, grade=grade, found=str(found), cure=cure))
