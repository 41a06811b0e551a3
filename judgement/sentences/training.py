"""Makes the shipped weights from the data files: `python -m judgement.sentences.training`. No worker imports this."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.svm import LinearSVC

from judgement.sentences.cases import case_lines, marked_clauses
from judgement.sentences.classifier import BUCKETS, STEP, Classifier, buckets
from judgement.sentences.features import THING, masked, sense_features, word_features
from judgement.sentences.languages import Language, choices_in, glossary
from judgement.sentences.reading import OBJECTION_WEIGHTS, OBJECTS, WEIGHTS
from judgement.sentences.roles import HARMLESS, OBJECTIONS, Role
from judgement.sentences.spelling import spelt

T = TypeVar("T")
Example = tuple[Sequence[str], str]
"""Features, and their label."""
OBJECTION_STRICTNESS, ROLE_STRICTNESS = 1.0, 1.0
ROUNDS, SURE = 3, 0.8
DRAWS = 5
"""The examples are varied at random. The mean of several draws keeps one new line from changing unrelated verdicts."""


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


def fit_closely(examples: Sequence[Example], *, strictness: float) -> Classifier:
    """Fits again with more copies of the examples that it is unsure of, so that adding a line has its effect."""
    weighted = list(examples)
    for _ in range(ROUNDS):
        classifier = fit(weighted, strictness=strictness)
        weighted += [(found, label) for found, label in examples if classifier.chances(found)[label] < SURE] * 2
    return replace(fit(weighted, strictness=strictness), digest=digest(examples))


def mean(classifiers: Sequence[Classifier]) -> Classifier:
    """It keeps the digest of the first."""
    weights = np.rint(np.mean([each.weights for each in classifiers], axis=0)).astype(np.int8)
    return replace(classifiers[0], weights=weights, bias=np.mean([each.bias for each in classifiers], axis=0))


def digest(examples: Sequence[Example]) -> str:
    """It changes with the data and with the features, so a test can tell that shipped weights are out of date."""
    return hashlib.sha256("\n".join(f"{label}\t{'|'.join(each)}" for each, label in examples).encode()).hexdigest()


def variants(line: str, random: Random) -> list[str]:
    """Sentences made from a line such as `(no|ya no) (carga|abre)`. Every choice is used, but not every pairing."""
    choices = choices_in(line)
    made = []
    for _ in range(2):
        shuffled = [sorted(each, key=lambda _: random.random()) for each in choices]
        made += ["".join(each[at % len(each)] for each in shuffled) for at in range(max(map(len, choices)))]
    return list(dict.fromkeys(made))


class Labelled(NamedTuple):
    words: list[str]
    """With the things masked."""
    roles: tuple[Role, ...]
    """It has one of these, and the first unless another is likely."""
    joint: str = ""
    asks: bool = False

    @property
    def senses(self) -> list[str]:
        return sense_features(self.words, joint=self.joint, asks=self.asks)

    @property
    def features(self) -> list[str]:
        return self.senses + word_features(self.words)


def labelled_clauses(draw: int = 0) -> list[Labelled]:
    return [each for language in glossary().languages for each in _clauses(language, Random(f"{language.name}{draw}"))]


def objection_examples(clauses: Sequence[Labelled]) -> list[Example]:
    return [(each.senses, OBJECTS if each.roles[0] in OBJECTIONS else "passes") for each in clauses]


def role_examples(clauses: Sequence[Labelled]) -> list[Example]:
    """Where a mark allows several roles, a first classifier, made from the other clauses, picks one."""
    certain: list[Example] = [(each.features, each.roles[0]) for each in clauses if len(each.roles) == 1]
    first = fit(certain, strictness=ROLE_STRICTNESS)
    return certain + [(each.features, _likeliest(each, first)) for each in clauses if len(each.roles) > 1]


def _likeliest(clause: Labelled, classifier: Classifier) -> Role:
    chances = classifier.chances(clause.features)
    return next((role for role in clause.roles if chances[role] > 0.5), clause.roles[0])


def _clauses(language: Language, random: Random) -> Iterator[Labelled]:
    """Each clause as it is, and as people really write: with unknown words, and run into another with no pause."""
    written = [
        Labelled(masked(spelt(text)), (role,), asks=text.endswith("?"))
        for role in Role
        for line in language.sections.get(role, [])
        for text in variants(line, random)
    ]
    marked = (each for line in case_lines(language) for each in marked_clauses(line, language))
    natural = [Labelled(masked(piece.words), roles, piece.joint, piece.asks) for piece, roles in marked]
    harmless = [each.words for each in written if each.roles[0] in HARMLESS]
    for clause in (*written, *natural):
        yield clause
        yield clause._replace(words=_with_unknown_word(clause.words, random), joint="")
    for clause in written:
        beside = _pick(harmless, random)
        joined = [*clause.words, *beside] if random.random() < 0.5 else [*beside, *clause.words]
        yield Labelled(joined, (Role.CONTEXT,) if clause.roles == (Role.COURTESY,) else clause.roles)
    yield from natural  # They count for more than the lines, which are made by pattern.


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
    draws = [labelled_clauses(draw) for draw in range(DRAWS)]
    objections = [fit_closely(objection_examples(each), strictness=OBJECTION_STRICTNESS) for each in draws]
    mean(objections).save(OBJECTION_WEIGHTS)
    mean([fit(role_examples(each), strictness=ROLE_STRICTNESS) for each in draws]).save(WEIGHTS)
