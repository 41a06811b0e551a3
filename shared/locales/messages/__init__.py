"""Translations of what the fleet records or raises in English: reasons, errors, causes and cures.

Logs, the CLI and the API keep the English, and so do the records of years ago. So the English is the key in each
`SUBJECT/LANGUAGE.toml`, without its final punctuation. A key has three kinds of placeholder:

    {name}           any text, which is kept as it is
    {name:word}      the same with no space in it, for a key so short that it would fit other sentences
    {name:message}   another message, which is translated in its turn

Messages are often joined, as in "runbooks/a.toml: probe: is required; no such key". Each part is translated by itself,
and a part that is not ours, such as a path or a library's words, is kept.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from string import Formatter
from typing import NamedTuple

from shared.locales.phrasebook import MESSAGES

JOINT = re.compile(r"\s*[.,;:]+(?:\s+|$)")
PATTERNS = {"": "(.*?)", "word": r"(\S+?)", "message": "(.+)"}
# A line beyond these is a quotation and no message of ours, and would be slow to match.
LONGEST, MOST_PARTS, DEEPEST = 1_000, 24, 4


class Placeholder(NamedTuple):
    name: str
    kind: str


class Phrase(NamedTuple):
    clue: str
    """Its longest fixed text, which is quicker to look for than the pattern."""
    english: re.Pattern[str]
    placeholders: list[Placeholder]
    translation: str


class Translated(NamedTuple):
    text: str
    kept: int
    """How many letters of the original it still has. Of several readings, the one that keeps fewest is right."""

    @classmethod
    def as_it_is(cls, text: str) -> "Translated":
        return cls(text, sum(map(str.isalnum, text)))


class Part(NamedTuple):
    start: int
    end: int
    joint: str
    """The punctuation after it."""


def translate(english: str, language: str) -> str:
    return "\n".join(_line(line, language, DEEPEST).text for line in english.split("\n"))


@lru_cache(maxsize=4_000)
def _line(text: str, language: str, depth: int) -> Translated:
    """The best way to read the text as a row of phrases. One phrase may span several parts."""
    if not depth or len(text) > LONGEST or len(parts := _parts(text)) > MOST_PARTS:
        return Translated.as_it_is(text)
    best_before = [Translated("", 0)]
    for count, last in enumerate(parts, start=1):
        readings = []
        for before, first in zip(best_before, parts[:count], strict=True):
            span = text[first.start : last.end]
            found = Translated.as_it_is(span) if _is_label(span, last) else _whole(span, language, depth)
            readings.append(Translated(before.text + found.text + last.joint, before.kept + found.kept))
        best_before.append(min(reversed(readings), key=lambda each: each.kept))  # In a tie, the shortest phrase.
    return best_before[-1]


def _parts(text: str) -> list[Part]:
    """Cut at each joint outside quotation marks, since those hold a person's words."""
    parts, start = [], 0
    for joint in JOINT.finditer(text):
        if text.count('"', 0, joint.start()) % 2 == 0:
            parts.append(Part(start, joint.start(), joint[0]))
            start = joint.end()
    return [*parts, Part(start, len(text), "")] if start < len(text) else parts


def _is_label(span: str, last: Part) -> bool:
    """One word before a colon names a file, a key or a parameter, even if it is also a word of ours."""
    return ":" in last.joint and " " not in span


def _whole(text: str, language: str, depth: int) -> Translated:
    lowered = text.lower()
    likely = (phrase for phrase in _phrases(language) if phrase.clue in lowered)
    fitting = filter(None, (_apply(phrase, text, language, depth) for phrase in likely))
    return min(fitting, key=lambda each: each.kept, default=Translated.as_it_is(text))


def _apply(phrase: Phrase, text: str, language: str, depth: int) -> Translated | None:
    if not (match := phrase.english.fullmatch(text)):
        return None
    values = [
        (name, _line(value, language, depth - 1) if kind == "message" else Translated.as_it_is(value))
        for (name, kind), value in zip(phrase.placeholders, match.groups(), strict=True)
    ]
    filled = phrase.translation.format_map({name: value.text for name, value in values})
    if text[0].isupper():
        filled = filled[0].upper() + filled[1:]
    return Translated(filled, sum(value.kept for _, value in values))


@cache
def _phrases(language: str) -> list[Phrase]:
    return [_phrase(english, translation) for english, translation in MESSAGES.phrases(language).items()]


def _phrase(english: str, translation: str) -> Phrase:
    pieces = list(Formatter().parse(english))
    placeholders = [Placeholder(name, kind or "") for _, name, kind, _ in pieces if name]
    clue = max((fixed for fixed, *_ in pieces), key=len).lower()
    return Phrase(clue, re.compile("".join(_pattern(english))), placeholders, translation)


def _pattern(english: str) -> Iterator[str]:
    if english[0].isalpha():  # A message gains a capital where it starts a sentence.
        yield f"(?i:{english[0]})"
        english = english[1:]
    for fixed, name, kind, _ in Formatter().parse(english):
        yield re.escape(fixed) + (PATTERNS[kind or ""] if name else "")
