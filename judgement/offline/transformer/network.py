"""Running the transformer. `training.layers` defines it, and it ships as two ONNX graphs.

The encoder reads a passage once. The head then sets what it read beside one runbook, and costs little.
"""

import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from judgement.offline.profile import Profile
from judgement.offline.transformer.passage import Passage
from judgement.offline.transformer.vocabulary import START
from judgement.sentences.meanings import SIZE, Array

ENCODER, HEAD = "encoder.onnx", "head.onnx"
WINDOW = 255
"""The most tokens that are read together. Time would grow with the square of a longer passage."""


class Opinion(NamedTuple):
    chances: Array
    """A row for each clause, with the chance of each label."""
    fit: float
    """The log-odds that the passage is about this runbook, against its being about none."""


class Encoded(NamedTuple):
    passage: Passage
    states: Array


class Transformer:
    def __init__(self, folder: Path) -> None:
        self._encoder, self._head = _session(folder / ENCODER), _session(folder / HEAD)

    def encode(self, passage: Passage) -> Encoded:
        words = passage.alone()
        windows = [slice(start, start + WINDOW) for start in range(0, len(words), WINDOW)]
        states = [self._states(passage.tokens[each], words[each]) for each in windows]
        return Encoded(passage, np.vstack(states))

    def opinion(self, encoded: Encoded, profile: Profile, likeness: float = 0) -> Opinion:
        """`likeness` is the runbook's score in the ranking. It bears on the fit alone."""
        given: dict[str, NDArray[Any]] = {
            "states": encoded.states,
            "relations": encoded.passage.beside(profile),
            "clause_of": encoded.passage.clause_of,
            "runbook": wording(profile),
            "likeness": np.array(likeness, dtype=np.float32),
        }
        chances, fit = self._head.run(None, {name: each[None] for name, each in given.items()})
        return Opinion(np.exp(chances[0]), float(fit[0]))

    def _states(self, tokens: NDArray[np.int64], words: Array) -> Array:
        given: dict[str, NDArray[Any]] = {
            "tokens": np.insert(tokens, 0, START),
            "words": np.insert(words, 0, 0, axis=0),
        }
        (states,) = self._encoder.run(None, {name: each[None] for name, each in given.items()})
        return np.asarray(states[0, 1:])


def wording(profile: Profile) -> Array:
    """The vectors of a runbook's words, and a first row of zeros for the words that match none of them."""
    return np.vstack([np.zeros(SIZE), profile.vectors], dtype=np.float32)


def runtime() -> Any:
    """ONNX Runtime. It sends usage reports to its makers, unless it is told not to before it loads."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    return onnxruntime


def _session(path: Path) -> Any:
    options = runtime().SessionOptions()
    # Cases are already worked side by side, and an arena would keep the memory of the longest one for good.
    options.intra_op_num_threads, options.enable_cpu_mem_arena = 1, False
    return runtime().InferenceSession(path, options, providers=["CPUExecutionProvider"])
