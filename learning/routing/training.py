"""Fitting the router, and setting its threshold on cases that each fit had not seen."""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.svm import LinearSVC

from learning.history.closed_case import ClosedCase
from learning.routing.features import BITS, BLOCKS, Array, rarity, routing_features
from learning.routing.router import RARE, SPREAD, Router, Vocabulary, chances, signs

MIN_GROUP_CASES = 5
MAX_GROUPS = 100
MAX_FEATURES = 150_000
MAX_VALUES = 15_000_000
"""Non-zero values in the matrix, which decide the memory that training takes."""
MAX_WORK = 400_000_000
"""Values times groups, which decide its time."""
SMALL_HISTORY = 8000
"""Letter runs of the whole text help while words are scarce. Past this many cases they only cost."""
NEVER = 2.0
IMAGINED = ((0, -0.4, False, 3), (0, -0.4, True, 2), (1, 0.2, True, 4))
"""Lead, winning score, whether it was right, and how many such trials."""


@dataclass(frozen=True)
class Tuning:
    calibration: Array
    threshold: float
    coverage: float
    precision: float | None


@dataclass(frozen=True)
class Fit:
    router: Router
    tuning: Tuning
    matrix: csr_matrix
    labels: Array
    """A row of the matrix, and a position among the router's groups, for each case that it was fitted on."""
    trials: list[tuple[Array, Array]]
    """The cases that each fold left out, and their scores."""


def _classes(cases: Sequence[ClosedCase]) -> Array:
    counts = Counter(case.group for case in cases).most_common(MAX_GROUPS)
    common = {group for group, count in counts if count >= MIN_GROUP_CASES}
    return np.array([case.group if case.group in common else RARE for case in cases], np.int64)


def _vocabulary(cases: Sequence[ClosedCase], groups: int) -> Vocabulary:
    """Of as many cases, from the first, as the limits allow."""
    letters = 600 if len(cases) <= SMALL_HISTORY else 0
    cases_with = np.zeros(BLOCKS << BITS, np.int32)
    room, taken = min(MAX_VALUES, MAX_WORK // groups), 0
    while room > 0 and taken < len(cases):
        features, _ = routing_features(cases[taken].subject, cases[taken].description, letters)
        cases_with[features] += 1
        room, taken = room - len(features), taken + 1
    seen = np.flatnonzero(cases_with)
    kept = np.sort(seen[np.argsort(-cases_with[seen], kind="stable")[:MAX_FEATURES]])
    return Vocabulary(kept.astype(np.uint32), rarity(cases_with[kept], taken), taken, letters)


def sparse(rows: Sequence[tuple[Array, Array]], width: int) -> csr_matrix:
    starts = np.cumsum([0, *(len(columns) for columns, _ in rows)], dtype=np.int32)
    columns, values = (np.concatenate(each) for each in zip(*rows, strict=True))
    return csr_matrix((values, columns, starts), shape=(len(rows), width))


def _fit(matrix: csr_matrix, labels: Array, count: int) -> tuple[Array, Array]:
    """Weights and biases for `count` classes, of which these labels may lack some."""
    weights, biases = np.zeros((matrix.shape[1], count), np.float32), np.full(count, -1, np.float32)
    if len(set(labels)) < 2:
        return weights, biases
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        svm = LinearSVC(C=2, dual=True, tol=0.1, max_iter=20, random_state=0).fit(matrix, labels)
    sides = np.array([-1, 1]) if len(svm.classes_) == 2 else 1
    weights[:, svm.classes_], biases[svm.classes_] = svm.coef_.T * sides, svm.intercept_ * sides
    return weights, biases


def _folds_and_repeats(cases: int) -> tuple[int, int]:
    if cases <= 2000:
        return 10, 3  # Split several times over, or the luck of one split would move the threshold.
    return (5, 1) if cases <= SMALL_HISTORY else (3, 1)


def _folds(labels: Array, texts: Array) -> Iterator[tuple[Array, Array]]:
    """The cases to fit on and the cases to try, for each fold of the cross-validation."""
    folds, repeats = _folds_and_repeats(len(labels))
    folds = min(folds, len(set(texts)), np.bincount(labels).max())
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # A group may be smaller than the folds.
        splits = [
            split
            for seed in range(repeats)
            for split in StratifiedGroupKFold(folds, shuffle=True, random_state=seed).split(labels, labels, texts)
        ]
    return (split for split in splits if all(map(len, split)))


def _calibrate(scores: Array, right: Array, weight: float) -> Array:
    """A history of forms may hold no close call and no mistake, so a few imagined trials say what those are worth."""
    known = signs(scores)
    imagined = np.zeros((len(IMAGINED), known.shape[1]))
    imagined[:, :2] = [(SPREAD * lead, SPREAD * score) for lead, score, _, _ in IMAGINED]
    model = LogisticRegression(max_iter=500).fit(
        np.vstack([known, imagined]),
        [*right, *(was_right for _, _, was_right, _ in IMAGINED)],
        [*[weight] * len(right), *(count for _, _, _, count in IMAGINED)],
    )
    return np.append(model.coef_[0], model.intercept_)


def _lower_bound(precision: Array, cases: Array) -> Array:
    """Wilson's, one-sided at 95%."""
    z = 1.645
    spread = z * np.sqrt(precision * (1 - precision) / cases + z**2 / (4 * cases**2))
    return np.asarray((precision + z**2 / (2 * cases) - spread) / (1 + z**2 / cases))


def choose_threshold(chance: Array, right: Array, target: float, weight: float = 1.0) -> float:
    """The lowest that meets the target, on enough cases to rule out twice the target's errors.

    `weight` is the part of a case that each trial stands for, when every case was tried several times.
    """
    order = np.argsort(-chance, kind="stable")
    trials = np.arange(1, len(order) + 1)
    precision = np.cumsum(right[order]) / trials
    ends_a_tie = np.append(np.diff(chance[order]) < 0, True)
    supported = _lower_bound(precision, trials * weight) >= 2 * target - 1
    # The furthest point that happened to meet the target is a lucky one, so the calibrated chances must meet it too.
    supported &= np.cumsum(chance[order]) / trials >= target
    # Easy cases must not buy room for guesses that are likelier wrong than right.
    allowed = np.flatnonzero((precision >= target) & supported & ends_a_tie & (chance[order] >= 0.5))
    if not len(allowed):
        return NEVER
    last_in, first_out = np.append(chance[order], 0)[allowed[-1] : allowed[-1] + 2]
    # No trial fell between the two. A case that does is rare, so it may carry twice the target's risk.
    return float(np.clip(max(2 * target - 1, 0.5), np.nextafter(first_out, 1), last_in))


def tune(scores: Array, truth: Array, groups: Array, target: float, weight: float) -> Tuning:
    """Calibrate the scores of cross-validation, and set the threshold on them."""
    right = scores.argmax(1) == truth
    calibration = _calibrate(scores, right, weight)
    chance = chances(scores, calibration) * (groups[scores.argmax(1)] != RARE)
    threshold = choose_threshold(chance, right, target, weight)
    routed = chance >= threshold
    return Tuning(calibration, threshold, float(routed.mean()), float(right[routed].mean()) if routed.any() else None)


def _familiar(matrix: csr_matrix) -> float:
    """The share of its length that a very unusual case of this history has in common with the others."""
    shared = np.bincount(matrix.indices, minlength=matrix.shape[1]) > 1
    return float(np.quantile(matrix[:5000].power(2) @ shared, 0.01).clip(0.05, 0.5))


def fit_router(cases: Sequence[ClosedCase], target: float) -> Fit | None:
    """`cases` all have a group, and the newest come first. None when there are not two groups to tell apart."""
    if len(common := set(_classes(cases)) - {RARE}) < 2:
        return None
    vocabulary = _vocabulary(cases, len(common))
    cases = cases[: vocabulary.cases]
    groups, labels = np.unique(_classes(cases), return_inverse=True)
    # Copies of one text stay in one fold: recognising a copy says nothing of a new case.
    numbers: dict[tuple[str, str], int] = {}
    texts = np.array([numbers.setdefault((each.subject, each.description), len(numbers)) for each in cases])
    if len(groups) < 2 or len(numbers) < 2 or not len(vocabulary.features):
        return None
    matrix = sparse([vocabulary.vector(each.subject, each.description) for each in cases], len(vocabulary.features))

    trials = []
    for seen, unseen in _folds(labels, texts):
        weights, biases = _fit(matrix[seen], labels[seen], len(groups))
        trials.append((unseen, matrix[unseen] @ weights + biases))
    tried, scores = (np.concatenate(each) for each in zip(*trials, strict=True))
    tuning = tune(scores, labels[tried], groups, target, len(cases) / len(tried))

    weights, biases = _fit(matrix, labels, len(groups))
    router = Router(
        vocabulary, groups, weights.astype(np.float16), biases, tuning.calibration, tuning.threshold, _familiar(matrix)
    )
    return Fit(router, tuning, matrix, labels, trials)
