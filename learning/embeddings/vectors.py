"""The vectors of the newest closed cases. They take long to make, so each training keeps those of the last."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from learning.history.closed_case import ClosedCase
from learning.routing.features import Array, case_text

if TYPE_CHECKING:
    from learning.embeddings.encoder import Encoder

MAX_CASES = 10_000
MAX_SECONDS = 400
"""Of embedding, in one training. The next goes on from there."""


@dataclass(frozen=True)
class CaseVectors:
    """A row for each of the newest cases, in the order of the index."""

    digest: str
    """Of the model that made them."""
    keys: Array
    """A hash of each case's text."""
    halves: Array

    @cached_property
    def rows(self) -> Array:
        """Half precision is for storing: NumPy multiplies it slowly."""
        return self.halves.astype(np.float32)


def _key(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest())


def embed_cases(
    newest: Sequence[ClosedCase], encoder: "Encoder", before: CaseVectors | None, seconds: float = MAX_SECONDS
) -> CaseVectors:
    """As many of `newest`, from the first, as the limits allow."""
    known: dict[int, Array] = {}
    if before and before.digest == encoder.model.digest:
        known = dict(zip(before.keys.tolist(), before.halves, strict=True))
    deadline, keys = time.monotonic() + seconds, []
    for case in newest[:MAX_CASES]:
        text = case_text(case.subject, case.description)
        if (key := _key(text)) not in known:
            if time.monotonic() > deadline:
                break
            known[key] = encoder.vector(text)
        keys.append(key)
    halves = np.array([known[key] for key in keys], np.float16)
    return CaseVectors(encoder.model.digest, np.array(keys, np.uint64), halves)
