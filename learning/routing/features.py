"""A case's text as hashed features. Training and routing share this file, so they cannot drift apart."""

import zlib
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shared.text.normalize import words
from shared.text.terms import OF_ANY_CASE, meaningful, terms

Array = NDArray[Any]
BITS = 20
"""A feature is a hash of this many bits, under the number of its block."""
BLOCKS = 4
SUBJECT_CHARS = 120
TEXT_CHARS = 1000
_MIX = np.uint64(0x9E3779B97F4A7C15)


def case_text(subject: str, description: str) -> str:
    """What is read of a case, as one text."""
    subject = subject[:SUBJECT_CHARS]
    # Many forms copy the first line of the text into the subject.
    repeated = "".join(words(description[: 2 * len(subject)])).startswith("".join(words(subject)))
    return (description if repeated else f"{subject}\n{description}")[:TEXT_CHARS]


def _hashes(tokens: Iterable[str]) -> Array:
    return np.array([zlib.crc32(token.encode()) for token in tokens], np.uint32)


def _letter_runs(text: str) -> Array:
    """Every run of 3 to 5 letters. These survive typing slips, and need no stemmer for the language."""
    letters = np.frombuffer(f" {text} ".encode("utf-32-le"), np.uint32).astype(np.uint64)
    rolling, runs = letters * _MIX, []
    for length in range(2, 6):
        rolling = (rolling[:-1] + letters[length - 1 :]) * _MIX
        if length >= 3:
            runs.append(rolling >> np.uint64(64 - BITS))
    return np.concatenate(runs).astype(np.uint32)


def routing_features(subject: str, description: str, letters: int) -> tuple[Array, Array]:
    """Sorted features and their counts: words and pairs, stems, and letter runs of the subject and first `letters`."""
    said = words(case_text(subject, description))
    blocks = (
        _hashes([*said, *map(" ".join, pairwise(said))]) >> (32 - BITS),
        _hashes(meaningful(said)) >> (32 - BITS),
        _letter_runs(" ".join(words(subject[:SUBJECT_CHARS])) or " ".join(said)[:60]),
        _letter_runs(" ".join(said)[:letters]),
    )
    return np.unique(np.concatenate([each | (n << BITS) for n, each in enumerate(blocks)]), return_counts=True)


def search_features(subject: str, description: str) -> tuple[Array, Array]:
    """The subject counts twice. Numbers are left out: two cases are not alike for sharing a date."""
    said = terms(f"{subject[:SUBJECT_CHARS]}\n{case_text(subject, description)}")
    return np.unique(
        _hashes(each for each in said if not each.isdecimal() and each not in OF_ANY_CASE), return_counts=True
    )


def rarity(cases_with: Array | int, cases: int) -> Array:
    return np.asarray(np.log((1 + cases) / (1 + cases_with)) + 1, np.float32)


def look_up(vocabulary: Array, features: Array) -> tuple[Array, Array]:
    """Each feature's place in a sorted vocabulary, and whether it is really there."""
    places = np.searchsorted(vocabulary, features).clip(max=len(vocabulary) - 1)
    return places, vocabulary[places] == features
