"""The forward pass of a BERT encoder, in NumPy.

PyTorch would bring several GB into every worker for these few matrix products, and not every model is published
for ONNX. The weights are the model's own `model.safetensors`, which cannot carry code.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open
from scipy.special import ndtr, softmax

from learning.embeddings.model import BertConfig
from learning.routing.features import Array

_WORDS = "embeddings.word_embeddings.weight"


class Bert:
    def __init__(self, config: BertConfig, weights: Path) -> None:
        self._config = config
        file: Any = safe_open(weights, framework="numpy")
        # Most of a multilingual model is its table of words. It stays on disk, and only the rows in use are read.
        self._words = file.get_slice(_WORDS)
        names = [name for name in file.offset_keys() if name != _WORDS]
        self._weights: dict[str, Array] = {name: file.get_tensor(name).astype(np.float32, copy=False) for name in names}

    def states(self, tokens: Sequence[int]) -> Array:
        """The last layer's output: a row for each token."""
        return np.asarray(self.states_of_each([tokens])[0])

    def states_of_each(self, texts: Sequence[Sequence[int]]) -> Array:
        """The same for several texts, which must have equally many tokens."""
        rows = [self._words[token : token + 1] for tokens in texts for token in tokens]
        states = np.vstack(rows, dtype=np.float32).reshape(len(texts), len(texts[0]), -1)
        states += self._weights["embeddings.position_embeddings.weight"][: len(texts[0])]
        states += self._weights["embeddings.token_type_embeddings.weight"][0]
        states = self._normalised(states, "embeddings.LayerNorm")
        for number in range(self._config.num_hidden_layers):
            states = self._layer(states, f"encoder.layer.{number}")
        return states

    def _layer(self, states: Array, layer: str) -> Array:
        attended = self._linear(self._attention(states, f"{layer}.attention.self"), f"{layer}.attention.output.dense")
        states = self._normalised(states + attended, f"{layer}.attention.output.LayerNorm")
        wide = self._linear(states, f"{layer}.intermediate.dense")
        gelu = wide * ndtr(wide)
        return self._normalised(states + self._linear(gelu, f"{layer}.output.dense"), f"{layer}.output.LayerNorm")

    def _attention(self, states: Array, name: str) -> Array:
        by_head = (*states.shape[:2], self._config.num_attention_heads, -1)
        query, key, value = (
            self._linear(states, f"{name}.{part}").reshape(by_head).swapaxes(1, 2) for part in ("query", "key", "value")
        )
        shares = softmax(query @ key.swapaxes(2, 3) / math.sqrt(query.shape[-1]), axis=-1)
        return np.asarray(shares @ value).swapaxes(1, 2).reshape(states.shape)

    def _linear(self, states: Array, name: str) -> Array:
        rows = states.reshape(-1, states.shape[-1])  # One large product is much faster than one for each text.
        product = rows @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]
        return np.asarray(product).reshape(*states.shape[:-1], -1)

    def _normalised(self, states: Array, name: str) -> Array:
        spread = np.sqrt(states.var(axis=-1, keepdims=True) + self._config.layer_norm_eps)
        standard = (states - states.mean(axis=-1, keepdims=True)) / spread
        return np.asarray(standard * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"])
