"""What the networks are told of a clause."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from judgement.offline.network import TOKENS, Indices
from judgement.sentences.features import outline
from judgement.sentences.meanings import Array, has_meaning, key, meanings

WEIGHTS = Path(__file__).with_name("weights")
MEANING_SCALE = 4
"""Brings a vector's components to about the size of the other numbers."""


def word_inputs(words: Sequence[str]) -> tuple[Array, Indices]:
    """What each word means and how it is written, whatever the runbook."""
    flags = np.array([(1, not has_meaning(word)) for word in words], dtype=np.float32)
    return np.hstack([MEANING_SCALE * meanings(words), flags]), np.array([_tokens(word) for word in words])


@lru_cache(maxsize=20_000)
def _tokens(word: str) -> tuple[int, ...]:
    parts = (f"={word}", f"{word[:5]}-", f"-{word[-3:]}", f"-{word[-2:]}", outline(word))
    return tuple(key(each) % TOKENS for each in parts)
