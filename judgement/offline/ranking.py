"""How like each runbook a text is, by the character n-grams and concepts of its title, cause and symptoms."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from judgement.offline.wording import concepts, telling
from judgement.sentences.spelling import spelt
from shared.project.runbook import Runbook

Weights = dict[str, float]
CONCEPT = 1.5
"""The weight of a concept, where all the n-grams of one word weigh 1. Concepts are what carries across languages."""


class Ranking:
    def __init__(self, runbooks: Mapping[str, Runbook]) -> None:
        self._names = list(runbooks)
        phrases = [[_features(spelt(text)) for text in (each.title, *each.symptoms)] for each in runbooks.values()]
        causes = [_features(spelt(each.cause)) for each in runbooks.values()]
        wholes = [_sum([*each, cause]) for each, cause in zip(phrases, causes, strict=True)]
        used_by = Counter(feature for whole in wholes for feature in whole)
        rarity = {feature: math.log(1 + (len(wholes) + 4) / count) for feature, count in used_by.items()}
        self._phrases = _Index([each for own in phrases for each in own], rarity)
        self._wholes = _Index(wholes, rarity)
        self._first_phrases = np.cumsum([0, *map(len, phrases)])[:-1]

    def scores(self, words: Sequence[str]) -> dict[str, float]:
        """From 0 to 1: how much of the runbook's closest phrase is in `words`, and how much of all its wording.

        Neither share falls when a text also says other things, so a long story ranks as its one telling line would.
        """
        if not self._names:
            return {}
        present = _features(words).keys()
        closest = np.maximum.reduceat(self._phrases.shares(present), self._first_phrases)
        scores = (closest + self._wholes.shares(present)) / 2
        return dict(zip(self._names, scores.tolist(), strict=True))


class _Index:
    """For each feature, the texts that have it and its share of each one's weight."""

    def __init__(self, texts: list[Weights], rarity: Weights) -> None:
        self._size = len(texts)
        postings: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for at, text in enumerate(texts):
            total = sum(weight * rarity[feature] for feature, weight in text.items())
            for feature, weight in text.items():
                postings[feature].append((at, weight * rarity[feature] / total))
        self._postings = {feature: np.array(each) for feature, each in postings.items()}

    def shares(self, features: Iterable[str]) -> NDArray[np.float64]:
        found = np.concatenate(
            [np.empty((0, 2)), *(self._postings[each] for each in features if each in self._postings)]
        )
        return np.bincount(found[:, 0].astype(int), found[:, 1], self._size).astype(np.float64)


def _features(words: Sequence[str]) -> Weights:
    found = dict.fromkeys((f"<{each}>" for each in concepts(words).all), CONCEPT)
    for word in sorted(telling(words)):
        grams = _grams(word)
        found.update(dict.fromkeys(grams, 1 / len(grams)))
    return found


@lru_cache(maxsize=20_000)
def _grams(word: str) -> tuple[str, ...]:
    edged = f"^{word}$"
    return tuple(edged[at : at + 5] for at in range(max(1, len(edged) - 4)))


def _sum(texts: list[Weights]) -> Weights:
    total: Weights = defaultdict(float)
    for text in texts:
        for feature, weight in text.items():
            total[feature] += weight
    return total
