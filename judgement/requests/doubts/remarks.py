"""Whether what is said beside a request speaks against it, by a classifier that has learned from examples/remarks/.

The classifier of roles.py chooses among many roles, and takes what it does not know for small talk. This one has a
single question, and knows what is asked for: "ya no la usa" backs a removal, and calls off a grant.
"""

import itertools
import re
import tomllib
from collections.abc import Iterator, Sequence
from enum import StrEnum, auto
from functools import cache
from pathlib import Path
from typing import NamedTuple

from judgement.requests.changes import Change
from judgement.requests.roles import EXAMPLES, masked_words
from judgement.requests.text.tokens import Token, TokenShape, tags_of
from judgement.requests.text.vocabulary import Tag
from judgement.sentences.classifier import Classifier
from shared.text.normalize import fold

WEIGHTS = EXAMPLES / "remarks.npz"
_CUES = Path(__file__).with_name("cues.toml")
_STEM = 5
_GRAM = 4
_CUE_COPIES = 8
"""Every feature weighs the same, so a cue is repeated to hold its own beside the many pieces of its words."""


class Setting(StrEnum):
    """The kind of request that a remark stands beside."""

    GIVING = auto()
    TAKING = auto()
    LOGIN = auto()


class Stance(StrEnum):
    AGAINST = auto()
    HARMLESS = auto()


class Remark(NamedTuple):
    text: str
    stance: Stance
    setting: Setting | None
    """None where it has that stance beside any request."""


def setting_of(change: Change) -> Setting:
    if change in (Change.UNLOCK, Change.RESET):
        return Setting.LOGIN
    return Setting.TAKING if change.takes_away else Setting.GIVING


def odds_against(tokens: Sequence[Token], setting: Setting) -> float:
    return _classifier().chances(features(tokens, setting))[Stance.AGAINST]


def features(tokens: Sequence[Token], setting: Setting) -> list[str]:
    """Pieces of words carry what is learned to other endings, to slips of the keyboard and to a sister language."""
    kept = [each for each in tokens if each.shape is not TokenShape.MARK]
    words = masked_words(kept)
    stems = [each[:_STEM] for each in words]
    meanings = ["+".join(sorted(each.tags)) or "_" for each in kept if each.tags != {Tag.DET}]
    telling = [
        *(f"stem {each}" for each in stems),
        *(f"stems {one} {other}" for one, other in itertools.pairwise(["^", *stems, "$"])),
        *(f"tag {each}" for each in sorted(tags_of(kept))),
    ]
    return [
        *_cue_features(" ".join(each.plain for each in kept), setting),
        *telling,
        *(f"{setting} {each}" for each in telling),
        *(f"word {each}" for each in words),
        *(f"piece {f' {word} '[at : at + _GRAM]}" for word in words for at in range(len(word) - 1)),
        *(f"tags {one} {other}" for one, other in itertools.pairwise(["^", *meanings, "$"])),
    ]


def _cue_features(text: str, setting: Setting) -> list[str]:
    cues = [name for name, pattern in _cues().items() if pattern.search(text)]
    return [
        *(f"cue {each} {copy}" for each in cues or ["none"] for copy in range(_CUE_COPIES)),
        *(f"{setting} cue {each}" for each in cues),
        *(f"cues {one} {other}" for one, other in itertools.combinations(cues, 2)),
    ]


@cache
def _cues() -> dict[str, re.Pattern[str]]:
    def pattern(listed: str) -> re.Pattern[str]:
        phrases = (re.escape(fold(each).strip()).replace(r"\*", r"\w*") for each in listed.split(","))
        return re.compile(rf"\b(?:{'|'.join(phrases)})\b")

    return {name: pattern(listed) for name, listed in tomllib.loads(_CUES.read_text("utf-8")).items()}


def examples() -> Iterator[Remark]:
    for path in sorted((EXAMPLES / "remarks").glob("*.toml")):
        for table, stances in tomllib.loads(path.read_text("utf-8")).items():
            setting = None if table == "any" else Setting(table)
            for stance, lines in stances.items():
                yield from (Remark(line, Stance(stance), setting) for line in lines.strip().splitlines())


@cache
def _classifier() -> Classifier:
    return Classifier.load(WEIGHTS)
