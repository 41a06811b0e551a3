"""Choosing a group from a case's text: a linear model, and the chance that its choice is right."""

from dataclasses import dataclass

import numpy as np

from learning.routing.features import BITS, BLOCKS, Array, look_up, rarity, routing_features

Choice = tuple[int | None, tuple[tuple[int, float], ...]]
"""The group if the router is sure, and the likeliest groups with their chances."""
RARE = -1
"""Stands for every group with too few cases to learn. It competes with the others, and is never chosen."""
SPREAD = 3
"""Scores lie close together. Spread out, they are held back less by the calibration's penalty than the groups are."""


@dataclass(frozen=True)
class Vocabulary:
    features: Array
    rarities: Array
    cases: int
    letters: int

    def vector(self, subject: str, description: str) -> tuple[Array, Array]:
        """Columns and TF-IDF values. Unknown features count in the length, so that strange text scores near zero."""
        features, counts = routing_features(subject, description, self.letters)
        columns, known = look_up(self.features, features)
        values = (1 + np.log(counts)) * np.where(known, self.rarities[columns], rarity(1, self.cases))
        blocks = features >> BITS
        lengths = np.sqrt(np.bincount(blocks, values**2, BLOCKS))
        values = values / lengths[blocks] / np.sqrt(int(np.count_nonzero(lengths)) or 1)
        return columns[known].astype(np.int32), values[known].astype(np.float32)


def signs(scores: Array) -> Array:
    """What tells a right choice from a wrong one: the winner's lead, its score, and which group it is."""
    ranked = np.sort(scores, axis=1)
    lead_and_score = SPREAD * np.column_stack([ranked[:, -1] - ranked[:, -2], ranked[:, -1]])
    return np.hstack([lead_and_score, np.eye(scores.shape[1])[scores.argmax(1)]])


def chances(scores: Array, calibration: Array) -> Array:
    odds = signs(scores) @ calibration[:-1] + calibration[-1]
    return np.asarray(1 / (1 + np.exp(-odds.clip(-30, 30))))


@dataclass(frozen=True)
class Router:
    vocabulary: Vocabulary
    groups: Array
    weights: Array
    """A row for each feature, and a column for each group."""
    biases: Array
    calibration: Array
    threshold: float
    """Over 1 when the history cannot support the target precision."""
    familiar: float
    """A text with less of its length in known features is unlike those on which the threshold was set."""

    def route(self, subject: str, description: str) -> Choice:
        return self.choose(*self.score(subject, description))

    def score(self, subject: str, description: str) -> tuple[Array, float]:
        """A score for each group, and how familiar the text is, from 0 to 1."""
        columns, values = self.vocabulary.vector(subject, description)
        scores = values @ self.weights[columns].astype(np.float32) + self.biases
        return scores, min(1.0, float(values @ values) / self.familiar)

    def choose(self, scores: Array, familiarity: float) -> Choice:
        if not familiarity:
            return None, ()
        chance = float(chances(scores[None], self.calibration)[0]) * familiarity**2
        order = np.argsort(-scores)
        others = np.exp(SPREAD * (scores[order[1:]] - scores[order[1]]))
        shares = [chance, *(others / others.sum() * (1 - chance)).clip(max=chance)]
        ranked = [(int(group), round(float(share), 4)) for group, share in zip(self.groups[order], shares, strict=True)]
        if ranked[0][0] == RARE:
            return None, ()
        sure = ranked[0][0] if chance >= self.threshold else None
        return sure, tuple(each for each in ranked[:3] if each[0] != RARE)
