"""Cutting a text into clauses, and saying what each is doing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

from judgement.sentences.classifier import Classifier
from judgement.sentences.features import features, masked
from judgement.sentences.languages import DATA, Language, glossary
from judgement.sentences.roles import Role
from judgement.sentences.spelling import WORD, spelling, spelt

WEIGHTS = DATA / "roles.npz"
LONGEST_JOINT = 5
LONGEST_REMEMBERED = 400
_WRAPPED = re.compile(r"(?:(?<=[^\n]{59}[\w,])|(?<=\b[a-z]{2})) ?\n(?=[a-záéíóúñ])")
_PAUSE = re.compile(r"[.,;:!?…]+(?=\s|$)|[,;!?…](?=[^\W\d])|(?=[¿¡])|[\n()|]|\s[-–—/]+\s|\.{2,}")


@dataclass(frozen=True)
class Clause:
    text: str
    """As it was written."""
    words: tuple[str, ...]
    """In one spelling, without the word that joins it to the clause before."""
    chances: dict[str, float]
    asks: bool
    language: Language

    @property
    def role(self) -> Role:
        return Role(max(self.chances, key=self.chances.__getitem__))

    def chance(self, *roles: Role) -> float:
        """How likely it is to have one of these roles."""
        return sum(self.chances[role] for role in roles)


def read(text: str) -> tuple[Clause, ...]:
    language = glossary().language_of(spelt(text[:1000]))
    return tuple(clause for part, asks in pauses(text) for clause in _clauses(part, asks, language))


def pauses(text: str) -> Iterator[tuple[str, bool]]:
    """The stretches between punctuation marks, and whether each ends in a question mark."""
    text, start = _WRAPPED.sub(" ", text), 0
    for pause in _PAUSE.finditer(text):
        yield text[start : pause.start()], "?" in pause[0]
        start = pause.end()
    yield text[start:], False


def cut(part: str, language: Language) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The text and the words of each clause in a stretch that has no punctuation."""
    found = list(WORD.finditer(part))
    words = tuple(spelling(each[0]) for each in found)
    start = at = 0
    while at < len(words):
        ends = range(min(at + LONGEST_JOINT, len(words)), at, -1)
        end = next((end for end in ends if words[at:end] in language.breaks), None)
        if end is None:
            at += 1
            continue
        if start < at:
            yield part[found[start].start() : found[at - 1].end()], words[start:at]
        start, at = at if language.breaks[words[at:end]] else end, end
    if start < len(words):
        yield part[found[start].start() : found[-1].end()], words[start:]


def _clauses(part: str, asks: bool, language: Language) -> Iterator[Clause]:
    for text, words in cut(part, language):
        chances = _remembered(words, asks) if len(text) <= LONGEST_REMEMBERED else _chances(words, asks)
        yield Clause(text, words, chances, asks, language)


def _chances(words: tuple[str, ...], asks: bool) -> dict[str, float]:
    return _classifier().chances(features(masked(words), asks=asks))


_remembered = lru_cache(maxsize=1024)(_chances)  # Judging one case reads the same clauses several times.


@cache
def _classifier() -> Classifier:
    return Classifier.load(WEIGHTS)
