"""Translations of what the fleet records or raises in English: reasons, errors, matches and the packs' tools.

Logs, the CLI and the API keep the English, so it is the key in each `SUBJECT/LANGUAGE.toml`. In a key, `{name}`
stands for text that is kept as it is, and `{*name}` for a phrase that has a translation of its own.
"""

import re
from functools import cache, lru_cache
from string import Formatter
from typing import NamedTuple

from shared.locales.phrasebook import MESSAGES

LONGEST = 1_000
"""Longer text is a quotation and no phrase of ours, and would make the patterns slow."""


class Phrase(NamedTuple):
    english: re.Pattern[str]
    placeholders: list[str]
    translation: str


class Translated(NamedTuple):
    text: str
    kept: int
    """How many characters of the English it still has."""


def translate(english: str, language: str) -> str:
    """The text as it came if no phrase fits all of it."""
    found = _best(english, language) if len(english) <= LONGEST else None
    return found.text if found else english


@lru_cache(maxsize=2_000)
def _best(english: str, language: str) -> Translated | None:
    fitting = filter(None, (_apply(phrase, english, language) for phrase in _phrases(language)))
    return min(fitting, key=lambda each: each.kept, default=None)


def _apply(phrase: Phrase, english: str, language: str) -> Translated | None:
    if not (match := phrase.english.fullmatch(english)):
        return None
    values, kept = {}, 0
    for name, text in zip(phrase.placeholders, match.groups(), strict=True):
        part = _best(text, language) if name.startswith("*") else Translated(text, len(text))
        if part is None:
            return None
        values[name] = part.text
        kept += part.kept
    return Translated(phrase.translation.format_map(values), kept)


@cache
def _phrases(language: str) -> list[Phrase]:
    return [_phrase(english, translation) for english, translation in MESSAGES.phrases(language).items()]


def _phrase(english: str, translation: str) -> Phrase:
    parts = [(literal, name) for literal, name, _, _ in Formatter().parse(english)]
    pattern = "".join(re.escape(literal) + ("(.+?)" if name else "") for literal, name in parts)
    return Phrase(re.compile(pattern, re.DOTALL), [name for _, name in parts if name], translation)
