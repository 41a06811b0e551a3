"""Cutting a word into the tokens that the transformer knows. `training.vocabulary` chooses them."""

import re
import unicodedata
from functools import cache, lru_cache
from pathlib import Path

from tokenizers import CompiledTokenizer, Tokenizer

from judgement.sentences.spelling import CODE, spelling

WEIGHTS = Path(__file__).with_name("weights")
VOCABULARY = WEIGHTS / "vocabulary.json"
SPECIAL = ("<pad>", "<s>", "<unk>", "<mask>")
PADDING, START, UNKNOWN, MASK = range(len(SPECIAL))
WORD_START = "▁"
MOST_TOKENS = 6
"""Of one word. Only a code or nonsense has more."""


@lru_cache(maxsize=20_000)
def tokens_of(word: str) -> tuple[int, ...]:
    plain = unicodedata.normalize("NFKC", word).lower()
    if spelling(word) == CODE:  # Which printer it is changes nothing of what the clause does.
        plain = re.sub(r"\d+", "1", plain)
    return tuple(_tokenizer().encode(WORD_START + plain).ids[:MOST_TOKENS])


@cache
def token_of(mark: str) -> int:
    """That of a punctuation mark, which follows its word with no space."""
    return int(_tokenizer().encode(mark).ids[0])


@cache
def _tokenizer() -> CompiledTokenizer:
    return Tokenizer.from_file(VOCABULARY).compile()
