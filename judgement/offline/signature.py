"""Whether a line that is shaped like a signature's says something. Capitals make "Traer Escalera" look like a name."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np

from judgement.mail.signatures import segments
from judgement.offline.network import TOKENS, WEIGHTS, Input, Network
from judgement.sentences.features import outline
from judgement.sentences.holds import forbids
from judgement.sentences.meanings import has_meaning, key, meanings
from judgement.sentences.spelling import spelt

SIGNATURE_WEIGHTS = WEIGHTS / "signatures.npz"
ORDINARY, REMARK = range(2)
MOST_CHANCE = 0.4
"""Of being a remark, for a part of a line that is taken for a name, a job, a place or a slogan."""
MEANING_SCALE = 4
"""Brings a vector's components to about the size of the other numbers."""


def hides_a_remark(line: str) -> bool:
    return bool(forbids(line)) or any(_chance_of_remark(each) > MOST_CHANCE for each in segments(line))


def segment_input(words: Sequence[str]) -> Input:
    flags = np.array([(1, not has_meaning(word)) for word in words], dtype=np.float32)
    return Input(
        words=np.hstack([MEANING_SCALE * meanings(words), flags]),
        tokens=np.array([_tokens(word) for word in words]),
        facts=np.array([1, len(words) == 1, len(words) / 8], dtype=np.float32),
    )


def _tokens(word: str) -> list[int]:
    parts = (f"={word}", f"{word[:5]}-", f"-{word[-3:]}", f"-{word[-2:]}", outline(word))
    return [key(each) % TOKENS for each in parts]


@lru_cache(maxsize=1024)
def _chance_of_remark(segment: str) -> float:
    words = spelt(segment)
    return float(_network().chances([segment_input(words)])[0, REMARK]) if words else 0


@cache
def _network() -> Network:
    return Network.load(SIGNATURE_WEIGHTS)
