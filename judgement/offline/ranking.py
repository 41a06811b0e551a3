"""How like each runbook a case is: by spelling and by meaning, and by the values and names that it gives."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from judgement.offline.profile import Profile
from judgement.offline.wording import concepts, telling, telling_forms
from judgement.sentences.meanings import meanings, rarities
from judgement.sentences.spelling import singular, spelt

Weights = dict[str, float]
Scores = NDArray[np.float64]
CONCEPT = 1.5
"""The weight of a concept, where all the n-grams of one word weigh 1."""
UNRELATED = 0.35
"""The cosine up to which two words have nothing to do with each other."""
MEANING, CODE, CHOICE, NAME, NO_VALUE = 0.7, 0.6, 0.4, 0.15, -0.1
"""What a score gains from words of like meaning, a code in the form of a parameter, one of a parameter's choices and
a product's name, and what it loses if the runbook needs a value and the case has none. Spelling gives up to 1."""
MOST_WORDS = 300
"""Of a case's distinct words, so many are compared by meaning."""
_CODE = re.compile(r"(?<![\w@-])([^\W\d_][\w.-]{0,40}?)[ _–-]?(\d[\w-]{0,20})")


class Ranking:
    def __init__(self, profiles: Mapping[str, Profile]) -> None:
        self._profiles = profiles
        runbooks = [each.runbook for each in profiles.values()]
        phrases = [[_features(spelt(text)) for text in (each.title, *each.symptoms)] for each in runbooks]
        causes = [_features(spelt(each.cause)) for each in runbooks]
        wholes = [_sum([*each, cause]) for each, cause in zip(phrases, causes, strict=True)]
        rarity = _rarity(wholes)
        self._phrases = _Index([each for own in phrases for each in own], rarity)
        self._wholes = _Index(wholes, rarity)
        self._first_phrases = np.cumsum([0, *map(len, phrases)])[:-1]
        self._meanings = _Meanings([each.all_words for each in profiles.values()])

    def scores(self, words: Sequence[str], text: str) -> dict[str, float]:
        """Best first. A score is made of shares of the runbook's wording, so it does not fall when a case rambles."""
        if not self._profiles:
            return {}
        present = _features(words).keys()
        closest = np.maximum.reduceat(self._phrases.shares(present), self._first_phrases)
        by_wording = (closest + self._wholes.shares(present)) / 2 + MEANING * self._meanings.shares(words)
        scores = zip(self._profiles, (by_wording + self._by_values(words, text)).clip(min=0).tolist(), strict=True)
        return dict(sorted(scores, key=lambda each: -each[1]))

    def _by_values(self, words: Sequence[str], text: str) -> list[float]:
        codes = {joint.join(each) for each in _CODE.findall(text)[:20] for joint in ("-", "")}
        said, spaced = telling(words), f" {' '.join(words)} "

        def gain(profile: Profile) -> float:
            if profile.has_code_among(codes):
                return CODE
            if any(f" {each} " in spaced for each in profile.choices):
                return CHOICE
            return NO_VALUE if profile.names_its_target else 0

        return [gain(each) + NAME * bool(each.names & said) for each in self._profiles.values()]


class _Meanings:
    """The runbooks' words as vectors, so that "cobrar" counts for "pago", and "locked" for "bloqueada"."""

    def __init__(self, texts: Sequence[Sequence[str]]) -> None:
        own = [telling_forms(each) for each in texts]
        rarity = _rarity([{singular(word) for word in each} for each in own])
        words = list(dict.fromkeys(word for each in own for word in each))
        places = {word: at for at, word in enumerate(words)}
        self._size, self._vectors = len(texts), meanings(words)
        self._text_of = np.repeat(np.arange(len(own)), [len(each) for each in own])
        self._word_of = np.array([places[word] for each in own for word in each], dtype=int)
        weights = (rarities(words) * [rarity[singular(word)] for word in words])[self._word_of]
        self._shares = weights / np.bincount(self._text_of, weights)[self._text_of]

    def shares(self, words: Sequence[str]) -> Scores:
        cosines = (self._vectors @ meanings(telling_forms(words)[:MOST_WORDS]).T).max(axis=1, initial=UNRELATED)
        found = (cosines - UNRELATED) / (1 - UNRELATED)
        return np.bincount(self._text_of, self._shares * found[self._word_of], self._size).astype(np.float64)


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

    def shares(self, features: Iterable[str]) -> Scores:
        found = np.concatenate(
            [np.empty((0, 2)), *(self._postings[each] for each in features if each in self._postings)]
        )
        return np.bincount(found[:, 0].astype(int), found[:, 1], self._size).astype(np.float64)


def _rarity(texts: Sequence[Iterable[str]]) -> Weights:
    """What few of the runbooks have tells the most."""
    used_by = Counter(feature for text in texts for feature in text)
    return {feature: math.log(1 + (len(texts) + 4) / count) for feature, count in used_by.items()}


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
