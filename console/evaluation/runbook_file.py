"""A file of cases against the runbooks, and how often the result is the one that the file expects."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from console.evaluation.runbook_test import offline_judge, sample_case
from judgement.judge import Judge
from shared.case import Case
from shared.errors import SetupError
from shared.frozen_model import FrozenModel
from shared.project.runbook import Runbook
from shared.verdict import Offer, Question, Repair, Usage

Action = Literal["act", "ask", "offer", "none"]


class CaseLine(BaseModel, coerce_numbers_to_str=True):
    """Other keys are ignored, so an export with more columns can be used as it is."""

    subject: str | None = None
    body: str | None = None
    requester: str | None = None
    runbook: str | None = None
    """The expected one. Null expects none, and a line without the key expects nothing."""

    @property
    def is_labelled(self) -> bool:
        return "runbook" in self.model_fields_set


class LineResult(FrozenModel):
    runbook: str | None = None
    action: Action = "none"
    params: dict[str, str | list[str]] = {}
    asks_more: bool = False

    @property
    def taken_by(self) -> str | None:
        """The runbook, if it goes ahead with no technician's say."""
        return self.runbook if self.action in ("act", "ask") else None


def read_lines(path: Path) -> list[CaseLine]:
    try:
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise SetupError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SetupError(f"{path}: is not UTF-8; save it as UTF-8") from None
    return [_line(raw, f"{path}:{number}") for number, raw in enumerate(text.split("\n"), 1) if raw.strip()]


def _line(raw: str, place: str) -> CaseLine:
    try:
        line = CaseLine.model_validate(json.loads(raw, strict=False))
    except json.JSONDecodeError as error:
        raise SetupError(f"{place}: not JSON ({error.msg}); each line must be one object") from None
    except ValidationError as error:
        key = ".".join(map(str, error.errors()[0]["loc"]))
        raise SetupError(f"{place}: {key} must be text" if key else f"{place}: must be an object") from None
    if not line.model_fields_set & {"subject", "body"}:
        raise SetupError(f'{place}: has neither "subject" nor "body"')
    return line


def outcome_of(judge: Judge, case: Case) -> LineResult:
    verdict = judge.judge(case, Usage())[0]
    if isinstance(verdict, Repair):
        return LineResult(
            runbook=verdict.runbook, action="act", params=verdict.params, asks_more=bool(verdict.asks_more)
        )
    if isinstance(verdict, Question):
        return LineResult(runbook=verdict.runbook, action="ask")
    if isinstance(verdict, Offer):
        return LineResult(runbook=verdict.runbook, action="offer", params=verdict.params)
    return LineResult()


def try_lines(lines: Sequence[CaseLine], requester: str, runbooks: dict[str, Runbook]) -> list[LineResult]:
    judge = offline_judge(runbooks)
    cases = (sample_case(each.subject or "", each.body or "", each.requester or requester) for each in lines)
    return [outcome_of(judge, case) for case in cases]


def describe_lines(lines: Sequence[CaseLine], outcomes: Sequence[LineResult]) -> str:
    rows = []
    for number, (line, outcome) in enumerate(zip(lines, outcomes, strict=True), 1):
        differs = line.is_labelled and outcome.taken_by != (line.runbook or None)
        expected = f"  (expected {line.runbook or 'none'})" if differs else ""
        start = " ".join((line.subject or line.body or "").split())[:60]
        shown = "".join(filter(str.isprintable, start))
        rows.append(f"{number:>4}  {outcome.action:<5}  {outcome.runbook or '-':<16}  {shown}{expected}")
    return "\n".join(rows) or "The file has no cases."


def summary(lines: Sequence[CaseLine], outcomes: Sequence[LineResult]) -> str:
    """Empty unless some line says which runbook it expects."""
    pairs = [
        (line.runbook or None, each.taken_by) for line, each in zip(lines, outcomes, strict=True) if line.is_labelled
    ]
    counts = Counter(_grade(expected, taken) for expected, taken in pairs)
    grades = ("right runbook", "wrong runbook", "missed", "rightly left to a person")
    shares = (f"{grade}: {counts[grade]} ({counts[grade] / len(pairs):.1%})" for grade in grades)
    return f"Of {len(pairs)} cases with an expected result: {', '.join(shares)}." if pairs else ""


def _grade(expected: str | None, taken: str | None) -> str:
    if taken:
        return "right runbook" if taken == expected else "wrong runbook"
    return "missed" if expected else "rightly left to a person"
