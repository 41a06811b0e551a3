"""Makes the shipped weights from the data files: `python -m judgement.sentences.training`. No worker imports this."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from random import Random
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.svm import LinearSVC

from judgement.sentences.classifier import BUCKETS, STEP, Classifier, buckets
from judgement.sentences.features import THING, features, masked
from judgement.sentences.languages import Language, glossary
from judgement.sentences.reading import WEIGHTS
from judgement.sentences.roles import HARMLESS, REPORTS, Role
from judgement.sentences.spelling import spelt

T = TypeVar("T")
Example = tuple[Sequence[str], str]
"""Features, and their label."""
_CHOICE = re.compile(r"\(([^()]*\|[^()]*)\)")


def fit(examples: Sequence[Example], *, strictness: float = 1.0) -> Classifier:
    """`strictness` is the SVM's C: a higher one follows the examples more closely."""
    rows = [buckets(each) for each, _ in examples]
    sizes = np.array([len(row) for row in rows])
    values = np.repeat(np.maximum(sizes, 1) ** -0.5, sizes)
    matrix = csr_matrix((values, np.concatenate(rows), np.r_[0, sizes.cumsum()]), shape=(len(rows), BUCKETS))
    model = LinearSVC(C=strictness, dual=True, tol=0.01, random_state=0).fit(matrix, [label for _, label in examples])
    weights, bias = model.coef_, model.intercept_
    if len(model.classes_) == 2:
        weights, bias = np.r_[-weights, weights] / 2, np.r_[-bias, bias] / 2
    steps = np.clip(np.rint(weights.T / STEP), -127, 127).astype(np.int8, order="C")
    return Classifier(tuple(model.classes_.tolist()), steps, bias.astype(np.float32), digest(examples))


def digest(examples: Sequence[Example]) -> str:
    """It changes with the data and with the features, so a test can tell that shipped weights are out of date."""
    return hashlib.sha256("\n".join(f"{label}\t{'|'.join(each)}" for each, label in examples).encode()).hexdigest()


def variants(line: str, random: Random) -> list[str]:
    """Sentences made from a line such as `(no|ya no) (carga|abre)`. Every choice is used, but not every pairing."""
    pieces = _CHOICE.split(line)
    choices = [each.split("|") if at % 2 else [each] for at, each in enumerate(pieces)]
    made = []
    for _ in range(2):
        shuffled = [sorted(each, key=lambda _: random.random()) for each in choices]
        made += ["".join(each[at % len(each)] for each in shuffled) for at in range(max(map(len, choices)))]
    return list(dict.fromkeys(made))


def role_examples() -> list[Example]:
    return [each for language in glossary().languages for each in _role_examples(language, Random(language.name))]


def _role_examples(language: Language, random: Random) -> Iterator[Example]:
    """Each line as it is, and as people really write: with unknown words, and run into another with no pause."""
    lines = [
        (masked(spelt(text)), text.endswith("?"), role)
        for role in Role
        for line in language.sections.get(role, [])
        for text in variants(line, random)
    ]
    harmless = [words for words, _, role in lines if role in HARMLESS]
    reports = [words for words, _, role in lines if role in REPORTS]
    for words, asks, role in lines:
        yield features(words, asks=asks), role
        yield features(_with_unknown_word(words, random)), role
        outweighs_a_report = role not in (*HARMLESS, *REPORTS)
        beside = _pick(reports if outweighs_a_report and random.random() < 0.4 else harmless, random)
        joined = [*words, *beside] if random.random() < 0.5 else [*beside, *words]
        yield features(joined), Role.CONTEXT if role is Role.COURTESY else role


def _with_unknown_word(words: list[str], random: Random) -> list[str]:
    """`words` with a thing that no file names, or else with one word mistyped."""
    if THING in words:
        made_up = "".join(_pick("bdfgklmnprst", random) + _pick("aeiou", random) for _ in range(4))
        return [made_up if word == THING else word for word in words]
    long = [at for at, word in enumerate(words) if len(word) > 4 and word.isalpha()]
    if not long:
        return words
    at = _pick(long, random)
    lost = _pick(range(1, len(words[at])), random)
    return [*words[:at], words[at][:lost] + words[at][lost + 1 :], *words[at + 1 :]]


def _pick(items: Sequence[T], random: Random) -> T:
    """Only `Random.random` is promised to give the same numbers in every version of Python."""
    return items[int(random.random() * len(items))]


if __name__ == "__main__":
    fit(role_examples()).save(WEIGHTS)
