"""Finding the closed cases that read most like a new one: TF-IDF cosine over an inverted index."""

import json
from dataclasses import dataclass, field

import numpy as np

from learning.routing.features import Array, look_up, rarity, search_features
from shared.verdict import Similar

ALIKE = 0.35
"""Under this cosine, two cases share little more than a word."""
ALIKE_IN_MEANING = 0.75
"""The cosine of two cases' vectors that counts for as much as `ALIKE`."""


@dataclass(frozen=True)
class CaseIndex:
    features: Array
    rarities: Array
    starts: Array
    """Where each feature's stretch of `cases` and `weights` begins."""
    cases: Array
    weights: Array
    cards: Array
    """The bytes of one JSON list a case, end to end: far smaller than as many objects."""
    card_starts: Array
    kinds: Array = field(default_factory=lambda: np.array([]))
    """The JSON list of a type and a category, for each pair that some case has. Empty in an older archive."""
    kind_of_case: Array = field(default_factory=lambda: np.array([]))

    def _card(self, position: int, score: float) -> Similar:
        card = self.cards[self.card_starts[position] : self.card_starts[position + 1]]
        number, subject, group, outcome = json.loads(card.tobytes())
        kind, category = json.loads(self.kinds[self.kind_of_case[position]]) if len(self.kinds) else (None, None)
        score = round(min(score, 1.0), 3)
        return Similar(
            number=number, subject=subject, group=group, outcome=outcome, score=score, type=kind, category=category
        )

    def search(
        self, subject: str, description: str, *, but: str = "", limit: int = 3, cosines: Array | None = None
    ) -> tuple[Similar, ...]:
        """`but` is the case's own number, since a reopened case is in the index too.

        `cosines` say how near the first cases of the index are in meaning. A case is as alike as the better of the two.
        """
        count = len(self.card_starts) - 1
        features, counts = search_features(subject, description)
        places, known = look_up(self.features, features)
        values = (1 + np.log(counts)) * np.where(known, self.rarities[places], rarity(1, count))
        scores = np.zeros(count, np.float32)
        for place, value in zip(places[known], values[known] / np.linalg.norm(values), strict=True):
            stretch = slice(self.starts[place], self.starts[place + 1])
            scores[self.cases[stretch]] += self.weights[stretch] * np.float32(value / 255)
        if cosines is not None:
            by_meaning = np.interp(cosines, (ALIKE_IN_MEANING, 1), (ALIKE, 1), left=0)
            scores[: len(cosines)] = np.maximum(scores[: len(cosines)], by_meaning)
        near = np.flatnonzero(scores >= ALIKE)
        best = near[np.argsort(-scores[near], kind="stable")[:20]]
        others = [each for each in (self._card(n, float(scores[n])) for n in best) if each.number != but]
        found = [each for each in others if each.score >= others[0].score / 2]
        # Of two cases about as alike, the one that says how it ended helps more.
        found.sort(key=lambda each: -each.score - 0.1 * bool(each.outcome))
        return tuple(found[:limit])
