"""Runbooks: a fault that the operator has described, how to see it, and how to repair it."""

import re
from pathlib import Path
from typing import Literal

from pydantic import Field

from shared.toml_file import Table, load


class Param(Table):
    pattern: re.Pattern[str] | None = None
    one_of: list[str] = []
    bind: Literal["requester"] | None = None
    ask: str = ""


class Step(Table):
    tool: str
    args: dict[str, str] = {}


class Probe(Step):
    faulty: re.Pattern[str]
    healthy: re.Pattern[str]
    settle_seconds: float = Field(10, ge=0, le=600)


class Runbook(Table):
    name: str
    title: str
    cause: str = ""
    symptoms: list[str] = Field(min_length=1)
    params: dict[str, Param] = {}
    probe: Probe
    fix: list[Step] = Field(min_length=1)


def load_runbooks(folder: Path = Path("runbooks")) -> dict[str, Runbook]:
    return {path.stem: load(Runbook, path, name=path.stem) for path in sorted(folder.glob("*.toml"))}
