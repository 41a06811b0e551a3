"""What the doctor found."""

from typing import Literal

from pydantic import BaseModel, Field

from shared.frozen_model import FrozenModel

Grade = Literal["ok", "note", "warn", "fail"]
"""Only `fail` would stop the fleet."""


class CheckResult(FrozenModel):
    topic: str
    grade: Grade
    found: str
    remedy: str = Field("", serialization_alias="cure")
    """What to do about it. Scripts that read `doctor --json` know it as `cure`."""


class FieldLine(FrozenModel):
    """One line of `[desk.fields]`."""

    expression: str
    guess: bool = False
    """The answers allow another reading."""


class DoctorReport(BaseModel):
    format: Literal[1] = 1
    checks: list[CheckResult] = []
    keys: dict[str, dict[str, str]] = {}
    """For each kind of answer, its keys and their types. Never a value."""
    proposal: dict[str, FieldLine] = {}
    """The whole table, with the lines that are already set and still hold."""

    @property
    def ready(self) -> bool:
        return all(check.grade != "fail" for check in self.checks)

    def add(self, topic: str, grade: Grade, found: object, remedy: str = "") -> None:
        self.checks.append(CheckResult(topic=topic, grade=grade, found=str(found), remedy=remedy))
