"""The labelled tickets. Each folder of data/tickets holds one writer's runbooks, and their tickets, one a line.

    LANGUAGE DESK.RUNBOOK KIND | subject :: description :: a comment

`[...]` marks a report of the runbook's fault, and `{role: ...}` what speaks against running it. The rest is harmless.
"""

import hashlib
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from judgement.sentences.cases import MARKED
from judgement.sentences.reading import Clause
from judgement.sentences.roles import OBJECTIONS, Role
from shared.case import Case, Comment
from shared.desk.parsing.prose import clean
from shared.project.runbook import Runbook

TICKETS = Path(__file__).with_name("data") / "tickets"
DEVELOPMENT = "development"
"""The folder of the cases that the tests hold the engine to. They are learned more closely than the rest."""
HELD_OUT = slice(5, None, 8)
"""Of each writer's desks."""
REQUESTER = "requester@example.org"
_LINE = re.compile(r"\w\w (?P<desk>\w+)\.(?P<runbook>[\w-]+) (?P<kind>\w+) \|(?P<text>.*)")


class Kind(StrEnum):
    FIX = "fix"
    ASK = "ask"
    """As a `fix`, but the parameter is missing."""
    NEAR = "near"
    OTHER = "other"
    """No runbook of the desk covers it."""


class Ticket(NamedTuple):
    writer: str
    desk: str
    runbooks: Mapping[str, Runbook]
    runbook: str
    kind: Kind
    marked: str
    is_held_out: bool
    """Its desk is not learned from, so that it can show how the engine fares on a new one."""

    @property
    def is_report(self) -> bool:
        return self.kind in (Kind.FIX, Kind.ASK)

    def case(self) -> Case:
        subject, description, *later = (each.strip() for each in f"{unmarked(self.marked)} ".split(":: "))
        return Case(
            id=1,
            number="1",
            requester=REQUESTER,
            subject=subject,
            description=clean(description, len(description) + 1),
            comments=tuple(Comment(by="requester", text=each) for each in later),
        )


def tickets() -> list[Ticket]:
    return [each for folder in sorted(TICKETS.iterdir()) for each in _written_in(folder)]


def digest() -> str:
    """It changes with the tickets, so a test can tell that the shipped weights are out of date."""
    written = (path.read_text(encoding="utf-8") for path in sorted(TICKETS.glob("*/*")))
    return hashlib.sha256("".join(written).encode()).hexdigest()


def unmarked(marked: str) -> str:
    return "".join(text for text, _ in _stretches(marked))


def roles_of(clauses: Sequence[Clause], marked: str) -> list[Role]:
    """Each clause's role by the marks. Where it spans several, an objection outweighs a report."""
    text, roles = unmarked(marked), [role for words, role in _stretches(marked) for _ in words]
    found, at = [], 0
    for clause in clauses:
        start = text.find(clause.text, at)
        at = at if start < 0 else start + len(clause.text)
        spanned = roles[start:at] if start >= 0 else [Role.CONTEXT]
        found.append(max(spanned, key=lambda each: (each in OBJECTIONS, each is Role.FAULT)))
    return found


def _stretches(marked: str) -> Iterator[tuple[str, Role]]:
    for found in MARKED.finditer(marked):
        if found["objection"]:
            yield found["objection"], Role(found["role"] or Role.DIFFERENT)
        else:
            yield (found["report"], Role.FAULT) if found["report"] else (found["plain"], Role.CONTEXT)


def _written_in(folder: Path) -> Iterator[Ticket]:
    written = tomllib.loads((folder / "desks.toml").read_text(encoding="utf-8"))["desks"]
    desks = {
        desk: {name: _runbook(name, **fields) for name, fields in each["runbooks"].items()}
        for desk, each in written.items()
    }
    held_out = [] if folder.name == DEVELOPMENT else list(desks)[HELD_OUT]
    for line in (folder / "tickets.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("#"):
            continue
        if not (found := _LINE.fullmatch(line)):
            raise ValueError(f"{folder.name}/tickets.txt: not a ticket: {line}")
        desk, marked = found["desk"], found["text"].replace("\\n", "\n")
        yield Ticket(folder.name, desk, desks[desk], found["runbook"], Kind(found["kind"]), marked, desk in held_out)


def _runbook(name: str, bind: str | None = None, **fields: Any) -> Runbook:
    params = fields.pop("params", {}) | ({"who": {"bind": bind}} if bind else {})
    step = {"tool": "tool", "args": {key: f"{{{key}}}" for key in params}}
    probe = step | {"faulty": "stopped", "healthy": "running"}
    return Runbook.model_validate({"name": name, "params": params, "probe": probe, "fix": [step]} | fields)
