"""Fitting the router that weighs meaning: kernel ridge regression on words and vectors, blended with the SVM.

Appending the vectors to the SVM's features gains much less: the groups do not lie apart along straight lines.
"""

from dataclasses import dataclass, replace

import numpy as np

from learning.routing.features import Array
from learning.routing.meaning import MeaningRouter, centred, nearness
from learning.routing.training import Fit, Tuning, tune

MAX_ANCHORS = 3000
"""Memory grows with the square of this, and time with its cube."""
MIN_ANCHORS = 10
RIDGE = 0.25
SHARES = (0.7, 0.3)
"""Of the kernel's scores in the blend. The second is for a history of which the SVM has seen much more."""


@dataclass(frozen=True)
class MeaningFit:
    router: MeaningRouter
    tuning: Tuning


def fit_meaning(fit: Fit, vectors: Array, target: float) -> MeaningFit | None:
    """`vectors` are those of the first cases that `fit` was given. None if they are too few."""
    count = min(len(vectors), len(fit.labels), MAX_ANCHORS)
    if count < MIN_ANCHORS:
        return None
    plain, matrix, centre = fit.router, fit.matrix[:count], vectors[:count].mean(axis=0)
    anchors = centred(vectors[:count], centre)

    kernel = nearness(anchors @ anchors.T).astype(np.float64) + 1  # The constant stands for a bias.
    for start in range(0, count, 500):
        kernel[start : start + 500] += (matrix[start : start + 500] @ matrix.T).toarray()
    kernel[np.diag_indices(count)] += RIDGE
    inverse = np.linalg.inv(kernel)
    wanted = 2 * np.eye(len(plain.groups))[fit.labels[:count]] - 1
    weights = inverse @ wanted

    trials = []
    for unseen, svm_scores in fit.trials:
        left_out = unseen[unseen < count]
        # What a fit without these cases would say of them follows from the one inverse.
        misses = np.linalg.solve(inverse[np.ix_(left_out, left_out)], weights[left_out])
        trials.append((wanted[left_out] - misses, svm_scores[unseen < count], fit.labels[left_out]))
    of_kernel, of_svm, truth = (np.concatenate(each) for each in zip(*trials, strict=True))
    tunings = {
        share: tune(share * of_kernel + (1 - share) * of_svm, truth, plain.groups, target, count / len(truth))
        for share in (SHARES if count < len(fit.labels) else SHARES[:1])
    }
    share, tuning = max(tunings.items(), key=lambda pair: pair[1].coverage)

    weights = (share * weights).astype(np.float32)
    words = replace(
        plain,
        weights=(matrix.T @ weights + (1 - share) * plain.weights).astype(np.float16),
        biases=weights.sum(axis=0) + (1 - share) * plain.biases,
        calibration=tuning.calibration,
        threshold=tuning.threshold,
    )
    return MeaningFit(MeaningRouter(words, centre, anchors.astype(np.float16), weights), tuning)
