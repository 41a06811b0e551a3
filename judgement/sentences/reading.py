"""Cutting a text into clauses, and saying what each is doing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from judgement.sentences.classifier import Classifier, buckets
from judgement.sentences.features import HELP, PLEASE, masked, outline, sense_features, word_features
from judgement.sentences.languages import DATA, Language, glossary
from judgement.sentences.roles import HARMLESS, OBJECTIONS, REPORTS, Role
from judgement.sentences.spelling import WORD, spelling, spelt

WEIGHTS = DATA / "roles.npz"
OBJECTION_WEIGHTS = DATA / "objections.npz"
OBJECTS = "objects"
ROLES_SAY = 0.4
"""The two classifiers err in different places, so both have a say in whether a clause objects."""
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
    joint: str
    whole: str
    """As it was written, with its joint and the marks that end it."""

    @property
    def role(self) -> Role:
        return Role(max(self.chances, key=self.chances.__getitem__))

    @property
    def is_stock_courtesy(self) -> bool:
        return self.role is Role.COURTESY and frozenset(self.words) in glossary().courtesies

    @property
    def is_bare_plea(self) -> bool:
        """A stock plea that names nothing, as "revisen por favor" is, and so cannot be a second request."""
        if self.role is not Role.FIX or frozenset(self.words) not in glossary().pleas:
            return False
        return {outline(word) for word in self.words if word not in glossary().small_words} <= {HELP, PLEASE}

    def chance(self, *roles: Role) -> float:
        """How likely it is to have one of these roles."""
        return sum(self.chances[role] for role in roles)


class Piece(NamedTuple):
    """A clause that has not been classified."""

    text: str
    words: tuple[str, ...]
    joint: str
    """The words that join it to the clause before, such as "pero"."""
    asks: bool
    whole: str


def read(text: str) -> tuple[Clause, ...]:
    language = glossary().language_of(spelt(text[:1000]))
    return tuple(_clause(each, language) for each in pieces(text, language))


def pieces(text: str, language: Language) -> Iterator[Piece]:
    for part, pause in _pauses(text):
        yield from _cut(part, pause, language)


def _pauses(text: str) -> Iterator[tuple[str, str]]:
    """The stretches between punctuation marks, and the marks that end each."""
    text, start = _WRAPPED.sub(" ", text), 0
    for pause in _PAUSE.finditer(text):
        yield text[start : pause.start()], pause[0]
        start = pause.end()
    yield text[start:], ""


def _cut(part: str, pause: str, language: Language) -> Iterator[Piece]:
    """Each clause in a stretch that has no punctuation."""
    found = list(WORD.finditer(part))
    words = tuple(spelling(each[0]) for each in found)
    start = at = taken = 0
    joint, asks = "", "?" in pause
    while at < len(words):
        ends = range(min(at + LONGEST_JOINT, len(words)), at, -1)
        end = next((end for end in ends if words[at:end] in language.breaks), None)
        if end is None:
            at += 1
            continue
        if start < at:
            last = found[at - 1].end()
            yield Piece(part[found[start].start() : last], words[start:at], joint, asks, part[taken:last])
            taken = last
        joint = " ".join(words[at:end])
        start, at = at if language.breaks[words[at:end]] else end, end
    if start < len(words):
        yield Piece(part[found[start].start() : found[-1].end()], words[start:], joint, asks, part[taken:] + pause)


def _clause(piece: Piece, language: Language) -> Clause:
    chances = _remembered(piece) if len(piece.whole) <= LONGEST_REMEMBERED else _chances(piece)
    return Clause(piece.text, piece.words, chances, piece.asks, language, piece.joint, piece.whole)


def _chances(piece: Piece) -> dict[str, float]:
    """First whether the clause objects, which matters most. Then each side's chance is shared out among its roles."""
    words = masked(piece.words)
    senses = buckets(sense_features(words, joint=piece.joint, asks=piece.asks))
    by_senses = _classifier(OBJECTION_WEIGHTS).chances_of(senses)[OBJECTS]
    roles = _classifier(WEIGHTS).chances_of(list({*senses, *buckets(word_features(words))}))
    by_role = sum(roles[role] for role in OBJECTIONS)
    odds = _odds(by_senses) ** (1 - ROLES_SAY) * _odds(by_role) ** ROLES_SAY
    objects = odds / (1 + odds)
    found: dict[str, float] = {}
    for group, share in ((OBJECTIONS, objects), ((*HARMLESS, *REPORTS), 1 - objects)):
        total = sum(roles[role] for role in group)
        found |= {role: share * roles[role] / total for role in group}
    return found


def _odds(chance: float) -> float:
    return (chance + 1e-6) / (1 - chance + 1e-6)


_remembered = lru_cache(maxsize=1024)(_chances)  # Judging one case reads the same clauses several times.


@cache
def _classifier(path: Path) -> Classifier:
    return Classifier.load(path)
