"""The labelled tickets of examples/tickets/, which teach the classifiers how people talk around a request."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

EXAMPLES = Path(__file__).with_name("examples")
_PART = re.compile(r"\[(?P<asking>.*?)\]|\{(?P<role>\w+): (?P<objecting>.*?)\}|(?P<story>[^\[{]+)")


class Ticket(NamedTuple):
    change: str
    """The role of the change that it asks for, or only seems to."""
    subject: str
    body: str
    asking: list[str]
    objecting: list[tuple[str, str]]
    """The words that need a person, each with their role."""
    story: list[str]


def tickets() -> Iterator[Ticket]:
    for path in sorted((EXAMPLES / "tickets").glob("*.toml")):
        for change, lines in tomllib.loads(path.read_text("utf-8")).items():
            yield from (_ticket(change, line) for line in lines.strip().splitlines())


def _ticket(change: str, line: str) -> Ticket:
    subject, _, marked = line.partition(" | ")
    parts = list(_PART.finditer(marked))
    return Ticket(
        change,
        subject,
        body="".join(each["asking"] or each["objecting"] or each["story"] for each in parts),
        asking=[each["asking"] for each in parts if each["asking"]],
        objecting=[(each["objecting"], each["role"]) for each in parts if each["role"]],
        story=[each["story"] for each in parts if each["story"]],
    )
