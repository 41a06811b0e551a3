"""A linear classifier over hashed features. `training.fit` makes one, and using it takes numpy alone."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

BUCKETS = 2**16
STEP = 1 / 24
"""Weights are kept as whole multiples of this, in one byte each."""
SHARPNESS = 4.0
"""Turns margins into chances. At this value the chances match how often unseen lines are labelled rightly."""


def buckets(features: Iterable[str]) -> list[int]:
    return sorted({crc32(each.encode()) % BUCKETS for each in features})


@dataclass(frozen=True)
class Classifier:
    labels: tuple[str, ...]
    weights: NDArray[np.int8]
    """A row for each bucket, and a column for each label."""
    bias: NDArray[np.float32]
    digest: str
    """Of the examples that it was trained on."""

    def chances(self, features: Iterable[str]) -> dict[str, float]:
        """How likely each label is. They add up to 1."""
        return self.chances_of(buckets(features))

    def chances_of(self, rows: list[int]) -> dict[str, float]:
        """The same, for features that are already hashed."""
        margins = self.weights[rows].sum(axis=0) * (STEP / max(len(rows), 1) ** 0.5) + self.bias
        odds = np.exp(SHARPNESS * (margins - margins.max()))
        return dict(zip(self.labels, (odds / odds.sum()).tolist(), strict=True))

    def save(self, path: Path) -> None:
        np.savez_compressed(path, labels=self.labels, weights=self.weights, bias=self.bias, digest=self.digest)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as saved:
            return cls(tuple(saved["labels"].tolist()), saved["weights"], saved["bias"], str(saved["digest"]))
