"""The router that also weighs what a case means: its nearness to closed cases adds to the scores of its words."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from learning.routing.features import Array
from learning.routing.router import Choice, Router

SHARPNESS = 2
"""How fast a closed case's say falls as its cosine does."""
FAMILIAR_COSINE = 0.7
"""A case this near to some closed case is of a kind that the history knows."""


def centred(vectors: Array, centre: Array) -> Array:
    """Less what all of a desk's cases have in common, and of length one again."""
    apart = vectors - centre
    return np.asarray(apart / np.linalg.norm(apart, axis=-1, keepdims=True).clip(min=1e-6))


def nearness(cosines: Array) -> Array:
    """The Gaussian kernel, for vectors of length one."""
    return np.asarray(np.exp(SHARPNESS * (cosines - 1)))


@dataclass(frozen=True)
class MeaningRouter:
    words: Router
    """Its calibration and threshold are for the sum of both scores, so it must not route alone."""
    centre: Array
    anchors: Array
    """The centred vectors of the cases that it was fitted on."""
    weights: Array
    """A row for each anchor, and a column for each group."""

    @cached_property
    def _anchors(self) -> Array:
        return self.anchors.astype(np.float32)

    def route(self, subject: str, description: str, vector: Array) -> Choice:
        scores, familiarity = self.words.score(subject, description)
        cosines = self._anchors @ centred(vector, self.centre)
        # A case in another language shares no words with the history, and may still say what one of them said.
        familiarity = max(familiarity, min(1.0, float(cosines.max()) / FAMILIAR_COSINE))
        return self.words.choose(scores + nearness(cosines) @ self.weights, familiarity)
