"""Whole cases with their clauses marked, as the files in cases/ hold them. Only training reads these."""

import re
from collections.abc import Iterator
from pathlib import Path

from judgement.sentences.languages import Language
from judgement.sentences.reading import Piece, pieces
from judgement.sentences.roles import OBJECTIONS, Role

CASES = Path(__file__).with_name("cases")
MARKED = re.compile(r"\[(?P<report>[^]]+)]|\{(?:(?P<role>[a-z]+): )?(?P<objection>[^}]+)}|(?P<plain>[^[{]+)")
_REPORT = (Role.FAULT, Role.UNABLE)
_ANY_OBJECTION = (Role.DIFFERENT, *(role for role in OBJECTIONS if role is not Role.OTHERS))
_UNMARKED = (Role.CONTEXT, Role.COURTESY, Role.FIX)


def case_lines(language: Language) -> Iterator[str]:
    for path in sorted(CASES.glob(f"{language.name}*.txt")):
        yield from (line for line in path.read_text(encoding="utf-8").splitlines() if line and line[0] != "#")


def marked_clauses(line: str, language: Language) -> Iterator[tuple[Piece, tuple[Role, ...]]]:
    """Each clause, and the roles that its mark allows: `[a report]`, `{an objection}`, `{damage: one}`, or none."""
    text, allowed = "", list[tuple[Role, ...]]()
    for found in MARKED.finditer(line):
        words = found["report"] or found["objection"] or found["plain"]
        text += words
        allowed += [_roles(found)] * len(words)
    at = 0
    for piece in pieces(text, language):
        start = text.index(piece.text, at)
        at = start + len(piece.text)
        yield piece, max(allowed[start:at], key=lambda roles: (roles[0] in OBJECTIONS, roles is _REPORT))


def _roles(mark: re.Match[str]) -> tuple[Role, ...]:
    if mark["objection"]:
        return (Role(mark["role"]),) if mark["role"] else _ANY_OBJECTION
    return _REPORT if mark["report"] else _UNMARKED
