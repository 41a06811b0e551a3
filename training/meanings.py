"""Makes the table of word vectors: `python -m training.meanings`, in about ten minutes.

Each common word is read alone by a multilingual model, and the result is cut down to its main components.
"""

from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np
import wordfreq
from tokenizers import Tokenizer

from judgement.sentences.meanings import RAREST, SIZE, TABLE, Array, key
from judgement.sentences.spelling import spelling
from learning.embeddings.bert import Bert
from learning.embeddings.model import Model, find_model

TEACHER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WORDS = {"es": 45_000, "pt": 15_000, "en": 15_000}
"""How many of each language's words are taken. Where two share a spelling, this also weighs their frequencies."""
BATCH = 128
LEVELS = 15
"""A component is a whole number up to this size, which keeps the file small."""


def teacher() -> Model:
    model = find_model(TEACHER)
    assert model is not None
    return model


def common_words() -> dict[str, str]:
    """For each spelling, the commonest word that has it. The commonest come first."""
    listed = [
        (-wordfreq.word_frequency(word, language) * count, word)
        for language, count in WORDS.items()
        for word in wordfreq.top_n_list(language, count)
        if word.isalpha() and spelling(word)
    ]
    found: dict[str, str] = {}
    for _, word in sorted(listed):
        found.setdefault(spelling(word), word)
    return found


def read_alone(words: Mapping[str, str], model: Model) -> dict[str, Array]:
    tokenizer, bert = Tokenizer.from_file(model.tokenizer).compile(), Bert(model.config, model.weights)
    tokens = {spelt: tokenizer.encode(word, padding=None).ids for spelt, word in words.items()}
    found: dict[str, Array] = {}
    shortest_first = sorted(tokens, key=lambda each: len(tokens[each]))
    for _, group in groupby(shortest_first, key=lambda each: len(tokens[each])):
        alike = list(group)
        for start in range(0, len(alike), BATCH):
            batch = alike[start : start + BATCH]
            found.update(zip(batch, bert.states_of_each([tokens[each] for each in batch]).mean(axis=1), strict=True))
    return found


def save(read: Mapping[str, Array], commonest_first: Sequence[str]) -> None:
    words = dict(sorted({key(word): word for word in read}.items()))
    vectors = np.array([read[each] for each in words.values()], dtype=np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    vectors -= vectors.mean(axis=0)
    variances, directions = np.linalg.eigh(vectors.T @ vectors)
    # The largest components say little more than how rare a word is, so they are scaled down.
    main = vectors @ directions[:, -SIZE:] / variances[-SIZE:] ** 0.4
    whole = np.rint(LEVELS * main / np.abs(main).max(axis=1, keepdims=True))
    rows = np.vstack([whole, np.zeros(SIZE)]).astype(np.int8)
    ranks = {word: at for at, word in enumerate(commonest_first, 1)}
    digits = np.array([*(ranks[each].bit_length() for each in words.values()), RAREST], dtype=np.int8)
    np.savez_compressed(TABLE, keys=np.array(list(words), dtype=np.uint32), vectors=rows, rarities=digits)


if __name__ == "__main__":
    common = common_words()
    save(read_alone(common, teacher()), list(common))
