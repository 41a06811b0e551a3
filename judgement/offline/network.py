"""A small neural network that labels each clause of a text. Using it takes numpy alone.

It reads each word beside its two neighbours, sums a clause up by its strongest and its average signs, and then looks
at the clauses around it. `training.descent` finds its weights.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from judgement.sentences.meanings import Array

Indices = NDArray[np.intp]
Weights = dict[str, Array]
WEIGHTS = Path(__file__).with_name("weights")
TOKENS = 2**15
"""The rows of the table into which words and their parts are hashed."""
TOKEN_STEP = 1 / 32
"""That table is saved as whole multiples of this, in one byte each."""


class Input(NamedTuple):
    """What the network is told of one clause."""

    words: Array
    """A row of numbers for each word."""
    tokens: Indices
    """For each word, a few rows of the table."""
    facts: Array
    """Numbers about the clause as a whole."""


class Runs:
    """Rows that come in runs, as words do in clauses and clauses in texts."""

    def __init__(self, lengths: Sequence[int]) -> None:
        self.lengths = np.array(lengths, dtype=np.float32)[:, None]
        self.starts = np.cumsum([0, *lengths[:-1]])
        self.run_of = np.repeat(np.arange(len(lengths)), lengths)

    def previous(self, rows: Array) -> Array:
        """The row before each in its run, or zeros."""
        moved = np.roll(rows, 1, axis=0)
        moved[self.starts] = 0
        return moved

    def following(self, rows: Array) -> Array:
        moved = np.roll(rows, -1, axis=0)
        moved[self.starts - 1] = 0
        return moved

    def largest(self, rows: Array) -> Array:
        return np.maximum.reduceat(rows, self.starts)

    def total(self, rows: Array) -> Array:
        return np.add.reduceat(rows, self.starts)


class Batch:
    """Several texts, laid end to end."""

    def __init__(self, texts: Sequence[Sequence[Input]]) -> None:
        inputs = [each for text in texts for each in text]
        self.words = np.concatenate([each.words for each in inputs])
        self.tokens = np.concatenate([each.tokens for each in inputs])
        self.facts = np.array([each.facts for each in inputs])
        self.clauses = Runs([len(each.words) for each in inputs])
        self.texts = Runs([len(text) for text in texts])


class Layers(NamedTuple):
    """What each step makes of a batch. Training needs them all."""

    words: Array
    signs: Array
    pooled: Array
    alone: Array
    around: Array
    in_context: Array
    scores: Array


def forward(weights: Weights, batch: Batch, kept: Array | None = None) -> Layers:
    """`kept` is for training, which hides some of what is known of each clause."""
    clauses, texts = batch.clauses, batch.texts
    words = np.hstack([batch.words, weights["tokens"][batch.tokens.T].sum(axis=0)])
    signs = _positive(
        clauses.previous(words @ weights["before"])
        + words @ weights["word"]
        + clauses.following(words @ weights["after"])
    )
    pooled = np.hstack([clauses.largest(signs), clauses.total(signs) / clauses.lengths, batch.facts])
    alone = _positive((pooled if kept is None else pooled * kept) @ weights["clause"])
    around = np.hstack([alone, texts.previous(alone), texts.following(alone), texts.largest(alone)[texts.run_of]])
    in_context = alone + _positive(around @ weights["context"])
    return Layers(words, signs, pooled, alone, around, in_context, in_context @ weights["labels"])


def softmax(scores: Array) -> Array:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def _positive(values: NDArray[np.floating]) -> Array:
    return np.asarray(np.maximum(values, 0))


@dataclass(frozen=True)
class Network:
    members: Sequence[Weights]
    """Trained apart. They err in different places, so their mean errs less than any one."""

    def chances(self, text: Sequence[Input]) -> Array:
        """A row for each clause, with the chance of each label."""
        batch = Batch([text])
        return np.asarray(np.mean([softmax(forward(each, batch).scores) for each in self.members], axis=0))

    def save(self, path: Path) -> None:
        stacked = {name: np.array([each[name] for each in self.members]) for name in self.members[0]}
        tokens = np.rint(stacked.pop("tokens") / TOKEN_STEP).clip(-127, 127).astype(np.int8)
        halved = {name: each.astype(np.float16) for name, each in stacked.items()}
        np.savez_compressed(path, allow_pickle=False, tokens=tokens, **halved)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as saved:
            stacked = {name: saved[name].astype(np.float32) for name in saved}
        stacked["tokens"] *= TOKEN_STEP
        count = len(stacked["tokens"])
        return cls([{name: each[at] for name, each in stacked.items()} for at in range(count)])
