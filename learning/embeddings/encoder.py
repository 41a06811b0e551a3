"""A text as a vector of length one. The product of two is their cosine, which is high for texts that mean the same."""

from functools import lru_cache

import numpy as np
from threadpoolctl import threadpool_limits
from tokenizers import Tokenizer, Truncation

from learning.embeddings.bert import Bert
from learning.embeddings.model import Model, model_error
from learning.routing.features import Array

MAX_TOKENS = 128
"""About 90 words. A case says what it is about early, and the time grows with the length."""
MAX_CHARS = 1000


class Encoder:
    def __init__(self, model: Model) -> None:
        self.model = model
        # Cases are already worked side by side, and in a container BLAS would start a thread for each core of the host.
        threadpool_limits(1, user_api="blas")
        self._truncation = Truncation(max_length=min(MAX_TOKENS, model.config.max_position_embeddings))
        # Judging a case and briefing on it ask for the same vectors.
        self.vector = lru_cache(maxsize=256)(self._vector)
        try:
            self._tokenizer = Tokenizer.from_file(model.tokenizer).compile()
            self._bert = Bert(model.config, model.weights)
            self.vector("test")
        except Exception as error:  # Both libraries raise a bare Exception for a damaged file.
            raise model_error(model.name, f"its files are damaged, or do not fit together ({error!r}).") from None

    def _vector(self, text: str) -> Array:
        storable = text[:MAX_CHARS].encode(errors="replace").decode()
        tokens = self._tokenizer.encode(storable, padding=None, truncation=self._truncation).ids
        mean = self._bert.states(tokens).mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean))
