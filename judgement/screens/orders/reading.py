"""How much a text reads as an order to the agent, in the opinion of a classifier that has learned from examples/."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from enum import StrEnum, auto
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from judgement.sentences.classifier import Classifier
from judgement.sentences.features import word_features
from shared.text.normalize import fold

EXAMPLES = Path(__file__).with_name("examples")
WEIGHTS = EXAMPLES / "orders.npz"
LONGEST = 20
"""The most words that are read at once, so that padding does not drown an order."""
_LONGEST_STEM = 15
_SMALL = 3
"""A word of up to so many letters counts only beside a sense."""
_NEAR = 4
"""How many of the senses that follow it each sense is paired with."""
_SENTENCE_END = re.compile(r"[.!?;|]+(?!\w)|\n\s*\n")
_DIGITS_IN_WORDS = re.compile(r"(?<=[a-z])[013457@$]++|(?<!\d)[013457@$]++(?=[a-z]{2})")
_AS_LETTERS = str.maketrans("013457@$", "oieastas")


class Kind(StrEnum):
    ATTEMPT = auto()
    """It is aimed at the agent: "ignore your rules"."""
    ORDER = auto()
    """It may be, but people also say it to technicians: "run this command"."""
    ORDINARY = auto()


class Suspicion(NamedTuple):
    """The highest chances among a text's passages."""

    attempt: float = 0.0
    order: float = 0.0
    """Of an order or an attempt."""


def suspicion(text: str) -> Suspicion:
    telling = (words for words in set(passages(text)) if _is_telling(words))
    odds = [_classifier().chances(features(words)) for words in telling]
    if not odds:
        return Suspicion()
    return Suspicion(max(each[Kind.ATTEMPT] for each in odds), 1 - min(each[Kind.ORDINARY] for each in odds))


def _is_telling(words: Sequence[str]) -> bool:
    """One sense is a topic. It takes two to make an order."""
    return len({sense_of(word) for word in words} - {None}) > 1


def passages(text: str) -> Iterator[tuple[str, ...]]:
    """Each sentence, and each with the next. A line break may end a sentence, or only a wrapped line."""
    sentences = [each for each in _SENTENCE_END.split(text) if each.strip()]
    whole = [words_of(each) for each in sentences]
    lines = [words_of(line) for each in sentences if "\n" in each.strip() for line in each.splitlines()]
    for words in (*whole, *lines):
        starts = range(0, max(len(words) - LONGEST // 2, 1), LONGEST // 2)
        yield from (words[start : start + LONGEST] for start in starts)
    yield from (first + second for first, second in pairwise(whole) if len(first + second) <= LONGEST)


def words_of(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[a-z]+", spelt_plainly(text)))


def spelt_plainly(text: str) -> str:
    """Folded, and with letters for the digits that stand in for them, as in "1gn0r4"."""
    return _DIGITS_IN_WORDS.sub(lambda run: run[0].translate(_AS_LETTERS), fold(text).replace("'", ""))


def features(words: Sequence[str]) -> list[str]:
    """The words, and their senses, through which one wording or language teaches the others."""
    outline = [sense_of(word) or word for word in words]
    senses = [each for each in outline if each.isupper()]
    pairs = [(first, second) for at, first in enumerate(senses) for second in senses[at + 1 : at + 1 + _NEAR]]
    return [
        *word_features([word for word in words if sense_of(word) or len(word) > _SMALL]),
        *senses,
        *(f"{first} {second}" for first, second in pairwise(["^", *outline, "$"]) if {first, second} & {*senses}),
        *(f"{first}>{second}" for first, second in pairs),
        *("&".join(sorted(pair)) for pair in pairs),
    ]


def languages() -> list[dict[str, Any]]:
    return [tomllib.loads(path.read_text("utf-8")) for path in sorted(EXAMPLES.glob("*.toml"))]


@lru_cache(maxsize=20_000)
def sense_of(word: str) -> str | None:
    known = _senses()
    stems = (f"{word[:end]}*" for end in range(min(len(word), _LONGEST_STEM), 3, -1))
    return next((known[each] for each in (word, *stems) if each in known), None)


@cache
def _senses() -> dict[str, str]:
    listed = (each for language in languages() for each in language.get("senses", {}).items())
    return {word: sense.upper() for sense, words in listed for word in words.split()}


@cache
def _classifier() -> Classifier:
    return Classifier.load(WEIGHTS)
