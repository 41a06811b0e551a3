"""A vector for each word, so that what is learned of "roto" holds for "quebrado" and "broken" too.

The table is made by `training.meanings`. It is keyed by a hash of each word's one spelling.
"""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from judgement.sentences.languages import DATA
from judgement.sentences.spelling import singular

Array = NDArray[np.float32]
TABLE = DATA / "meanings.npz"
SIZE = 96
RAREST = 18
"""A word's rarity is the number of binary digits in its rank by frequency, or this if the table lacks it."""
SHORTEST_STEM = 6
LONGEST_MENDED = 16


class _Table(NamedTuple):
    keys: NDArray[np.uint32]
    vectors: NDArray[np.int8]
    rarities: NDArray[np.int8]


def key(word: str) -> int:
    return crc32(word.encode())


def meanings(words: Sequence[str]) -> Array:
    """A row of length one for each word, or of zeros for a word that the table lacks."""
    rows = _table().vectors[[_row(word) for word in words]].astype(np.float32)
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1))


def rarities(words: Sequence[str]) -> Array:
    """From 0 to 1."""
    return np.asarray(_table().rarities[[_row(word) for word in words]] / RAREST, dtype=np.float32)


def has_meaning(word: str) -> bool:
    return _row(word) >= 0


@lru_cache(maxsize=20_000)
def _row(word: str) -> int:
    """That of the first form that the table has. Its last row is the zeros."""
    keys = _table().keys
    for form in _forms(word):
        at = int(keys.searchsorted(np.uint32(key(form))))
        if at < len(keys) and keys[at] == key(form):
            return at
    return -1


def _forms(word: str) -> Iterator[str]:
    """The word, and then what it may be a form or a slip of."""
    yield word
    yield singular(word)
    if not (word.isalpha() and SHORTEST_STEM <= len(word) <= LONGEST_MENDED):
        return
    for at in range(1, len(word) - 1):
        yield word[:at] + word[at + 1] + word[at] + word[at + 2 :]
    for end in range(len(word) - 1, max(SHORTEST_STEM, len(word) - 5) - 1, -1):
        yield from (word[:end] + ending for ending in ("", "o", "ar"))


@cache
def _table() -> _Table:
    with np.load(TABLE) as saved:
        return _Table(**saved)
