"""What a clause is doing, in the opinion of a classifier that has learned from the clauses in examples/."""

import itertools
import re
import tomllib
from collections.abc import Iterator, Sequence
from enum import StrEnum, auto
from functools import cache
from pathlib import Path

from judgement.requests.text.tokens import Token, TokenShape, tags_of
from judgement.requests.text.vocabulary import THINGS, VERBS, Tag
from judgement.sentences.classifier import Classifier
from shared.text.normalize import fold

EXAMPLES = Path(__file__).with_name("examples")
WEIGHTS = EXAMPLES / "roles.npz"


class Role(StrEnum):
    # It asks for one of the directory's changes.
    GRANT = auto()
    REMOVE = auto()
    CREATE = auto()
    DISABLE = auto()
    UNLOCK = auto()
    RESET = auto()
    # It may be the reason for one.
    JOINS = auto()
    LEAVES = auto()
    SHUT_OUT = auto()
    CONTEXT = auto()
    # It needs a person.
    WORK = auto()
    """Other work, or the same work on something that is not in the directory."""
    FAULT = auto()
    QUESTION = auto()
    PAST = auto()
    HOLD = auto()
    """It cancels, forbids, puts off, makes a condition, or only passes on what somebody else said."""
    ALARM = auto()
    """It hints at an intrusion, a lost device, misconduct or secrecy, or says that a lock was meant."""
    # It changes whose account is meant.
    BEHALF = auto()
    """The writer speaks for somebody else, or from their account."""


Odds = dict[Role, float]
"""They add up to 1."""

_STATES = {Tag.LOCKED, Tag.FORGOT, Tag.LEAVER, Tag.JOINER, Tag.NEW, Tag.ENTER, Tag.DIRECTORY}
_MANNERS = {Tag.WANT, Tag.PLEASE, Tag.FAULT, Tag.BEFORE, Tag.HOW, Tag.IF, Tag.DONE, Tag.NOT, Tag.NEEDLESS, Tag.ALSO}
_TELLING = VERBS | THINGS | _STATES | _MANNERS
"""Two of these together say more than each alone: "create" with "account", or "not" with "disable"."""
_GRAM = 4


def odds_of(tokens: Sequence[Token]) -> Odds:
    return {Role(label): odds for label, odds in _classifier().chances(features(tokens)).items()}


def features(tokens: Sequence[Token]) -> list[str]:
    """The words, and their meanings by the word lists, through which one language's examples teach the others."""
    kept = [each for each in tokens if each.shape is not TokenShape.MARK]
    words = masked_words(kept)
    meanings = ["+".join(sorted(each.tags)) or "_" for each in kept if each.tags != {Tag.DET}]
    tags = tags_of(kept)
    return [
        *(f"word {each}" for each in words),
        *(f"stem {each[: _GRAM + 1]}" for each in words),
        *(f"end {each[-3:]}" for each in words if len(each) > _GRAM),
        *(f"words {one} {other}" for one, other in itertools.pairwise(["^", *words])),
        *(f"tag {each}" for each in sorted(tags)),
        *(f"tags {one} {other}" for one, other in itertools.pairwise(["^", *meanings, "$"])),
        *(f"both {one} {other}" for one, other in itertools.combinations(sorted(tags & _TELLING), 2)),
        *(f"form {tag} {each.plain[-2:]}" for each in kept for tag in sorted(each.tags & VERBS)),
        f"verbs {'+'.join(sorted(tags & VERBS))}",
        f"things {'+'.join(sorted(tags & THINGS))}",
    ]


def masked_words(tokens: Sequence[Token]) -> list[str]:
    """A name says nothing about what is asked, so all names are one word."""
    return [word for at, each in enumerate(tokens) for word in _words(each, is_first=at == 0)]


def _words(token: Token, *, is_first: bool) -> list[str]:
    is_a_name = token.shape is not TokenShape.WORD or (token.text.istitle() and not is_first)
    return ["#"] if is_a_name and token.is_unlisted else token.plain.split()


def examples() -> Iterator[tuple[str, Role]]:
    for path in sorted(EXAMPLES.glob("*.toml")):
        for role, lines in tomllib.loads(path.read_text("utf-8")).items():
            yield from ((line, Role(role)) for line in lines.strip().splitlines())


@cache
def ordinary_words() -> frozenset[str]:
    """The words that the examples write in lower case. In lower case, none of them is somebody's name."""
    return frozenset(fold(word) for text, _ in examples() for word in re.findall(r"\w+", text) if word.islower())


@cache
def _classifier() -> Classifier:
    return Classifier.load(WEIGHTS)
