"""Chooses the transformer's tokens: `python -m training.vocabulary`.

The pretrained model has 250,000, for fifty languages. Only those that spell the common words of ours are kept.
"""

import json
from collections import Counter

import wordfreq
from tokenizers import Tokenizer, models

from judgement.offline.transformer.vocabulary import SPECIAL, UNKNOWN, VOCABULARY, WORD_START
from learning.embeddings.model import Model
from shared.text.normalize import fold
from training.meanings import WORDS, teacher

MOST_TOKENS = 24_000
MARKS = ".,?-_'"


def scored_tokens(model: Model) -> list[tuple[str, float]]:
    """The model's own, in the order of its table."""
    return [(token, score) for token, score in json.loads(model.tokenizer.read_bytes())["model"]["vocab"]]


def commonest(model: Model) -> list[tuple[str, float]]:
    tokenizer, scored = Tokenizer.from_file(model.tokenizer).compile(), scored_tokens(model)
    uses = Counter[int]()
    for language, count in WORDS.items():
        for word in wordfreq.top_n_list(language, 2 * count):
            share = round(1e9 * wordfreq.word_frequency(word, language))
            for form in {word, fold(word)}:
                uses.update(dict.fromkeys(tokenizer.encode(form, padding=None).ids, share))
    kept = {row for row, _ in uses.most_common(MOST_TOKENS)}
    return [
        (token, score)
        for row, (token, score) in enumerate(scored)
        if not token.startswith("<") and (row in kept or _is_basic(token))
    ]


def _is_basic(token: str) -> bool:
    """With these, any word can be spelt."""
    bare = token.removeprefix(WORD_START)
    is_a_letter = len(bare) == 1 and bare.islower() and ord(bare) < 0x100
    return bare in ("", *MARKS) or is_a_letter or (bare.isascii() and bare.isdigit() and len(bare) <= 3)


if __name__ == "__main__":
    tokens = [*((each, 0.0) for each in SPECIAL), *commonest(teacher())]
    chosen = Tokenizer(models.Unigram([(token, round(score, 2)) for token, score in tokens], unk_id=UNKNOWN))
    VOCABULARY.write_text(chosen.to_str(), encoding="utf-8")
