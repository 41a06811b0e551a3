"""Finding the weights of the signatures' network by gradient descent."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_matrix

from judgement.offline.network import TOKENS, Batch, Indices, Input, Layers, Weights, forward, softmax
from judgement.sentences.meanings import Array

BATCH = 32
RATE, TOKEN_RATE, DECAY = 0.004, 0.1, 0.05
HIDDEN_FACTS, HIDDEN_TOKENS, HIDDEN_WORDS = 0.2, 0.3, 0.05
"""The shares that each step does not see, so that no verdict comes to rest on one word."""


class Shape(NamedTuple):
    token: int
    signs: int
    clause: int
    labels: int


class Example(NamedTuple):
    line: Input
    label: int


def fit(draw: Callable[[Generator], Sequence[Example]], shape: Shape, *, epochs: int, seed: int) -> Weights:
    """`draw` gives the examples for one pass, and may vary them each time."""
    random = np.random.default_rng(seed)
    examples = draw(random)
    weights = _first_weights(examples[0], shape, random)
    optimiser = _Optimiser(weights)
    for epoch in range(epochs):
        examples = draw(random) if epoch else examples
        batches = np.array_split(random.permutation(len(examples)), max(1, len(examples) // BATCH))
        for at, chosen in enumerate(batches):
            progress = (epoch + at / len(batches)) / epochs
            pace = min(0.05 + progress * 20, 1 - progress)
            optimiser.step(*_slopes(weights, [examples[each] for each in chosen], random), pace)
    return weights


def _first_weights(example: Example, shape: Shape, random: Generator) -> Weights:
    first = example.line
    word = (first.words.shape[1] + shape.token, shape.signs)
    sizes = {
        "before": word,
        "word": word,
        "after": word,
        "clause": (2 * shape.signs + len(first.facts), shape.clause),
        "context": (4 * shape.clause, shape.clause),
        "labels": (shape.clause, shape.labels),
    }
    weights = {name: random.normal(0, size[0] ** -0.5, size).astype(np.float32) for name, size in sizes.items()}
    return weights | {"tokens": np.zeros((TOKENS, shape.token), dtype=np.float32)}


def _slopes(weights: Weights, examples: Sequence[Example], random: Generator) -> tuple[Weights, Indices]:
    """How the loss changes with each weight, and the rows of the token table that it changes with."""
    batch = Batch([[each.line] for each in examples])
    batch.words[random.random(len(batch.words)) < HIDDEN_WORDS] = 0
    batch.tokens[random.random(batch.tokens.shape) < HIDDEN_TOKENS] = 0
    is_kept = random.random((len(batch.facts), len(weights["clause"]))) >= HIDDEN_FACTS
    kept = is_kept.astype(np.float32) / (1 - HIDDEN_FACTS)
    layers = forward(weights, batch, kept)
    right = np.eye(layers.scores.shape[1], dtype=np.float32)[[each.label for each in examples]]
    return backward(weights, batch, layers, kept, (softmax(layers.scores) - right) / len(examples))


def backward(weights: Weights, batch: Batch, layers: Layers, kept: Array, errors: Array) -> tuple[Weights, Indices]:
    """`network.forward`, step by step from its end. Each name is the slope for the layer of that name."""
    clauses, texts = batch.clauses, batch.texts
    slopes = {"labels": layers.in_context.T @ errors}
    in_context = errors @ weights["labels"].T
    added = in_context * (layers.in_context > layers.alone)
    slopes["context"] = layers.around.T @ added

    own, previous, following, largest = np.hsplit(added @ weights["context"].T, 4)
    is_largest = layers.alone == np.hsplit(layers.around, 4)[3]
    alone = in_context + own + texts.following(previous) + texts.previous(following)
    alone = (alone + texts.total(largest)[texts.run_of] * is_largest) * (layers.alone > 0)
    slopes["clause"] = (layers.pooled * kept).T @ alone

    size = layers.signs.shape[1]
    strongest, mean, _ = np.hsplit(alone @ weights["clause"].T * kept, [size, 2 * size])
    is_strongest = layers.signs == layers.pooled[clauses.run_of, :size]
    signs = (strongest[clauses.run_of] * is_strongest + (mean / clauses.lengths)[clauses.run_of]) * (layers.signs > 0)
    by_place = {"before": clauses.following(signs), "word": signs, "after": clauses.previous(signs)}
    slopes |= {name: layers.words.T @ each for name, each in by_place.items()}

    tokens = sum(each @ weights[name][batch.words.shape[1] :].T for name, each in by_place.items())
    rows, places = np.unique(batch.tokens.ravel(), return_inverse=True)
    word_of = np.arange(len(places)) // batch.tokens.shape[1]
    slopes["tokens"] = csr_matrix((np.ones(len(places), dtype=np.float32), (places, word_of))) @ tokens
    return slopes, rows


class _Optimiser:
    """AdamW, and AdaGrad for the token table, of which a step touches few rows."""

    def __init__(self, weights: Weights) -> None:
        self._weights, self._steps = weights, 0
        self._means = {name: np.zeros_like(each) for name, each in weights.items() if name != "tokens"}
        self._squares = {name: np.zeros_like(each) for name, each in weights.items()}

    def step(self, slopes: Weights, rows: Indices, pace: float) -> None:
        self._steps += 1
        for name, mean in self._means.items():
            square = self._squares[name]
            mean += 0.1 * (slopes[name] - mean)
            square += 0.01 * (slopes[name] ** 2 - square)
            size = np.sqrt(square / (1 - 0.99**self._steps)) + 1e-6
            self._weights[name] -= pace * RATE * (mean / size + DECAY * self._weights[name])
        self._squares["tokens"][rows] += slopes["tokens"] ** 2
        self._weights["tokens"][rows] -= (
            pace * TOKEN_RATE * slopes["tokens"] / np.sqrt(self._squares["tokens"][rows] + 1e-3)
        )
        self._weights["tokens"][0] = 0  # It stands for a hidden token.
