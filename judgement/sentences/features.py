"""What the classifiers see of a clause. Things are masked, so that a role does not depend on the topic."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

from judgement.sentences.languages import Phrase, glossary
from judgement.sentences.spelling import CODE, singular

THING, UNKNOWN = "<thing>", "<unknown>"
LONGEST_PHRASE = 4


def phrases_in(words: Sequence[str], table: Mapping[Phrase, str]) -> Iterator[tuple[int, int, str]]:
    """The start, end and concept of each phrase of `table`. The longest wins, and none overlap."""
    forms, start = tuple(map(singular, words)), 0
    while start < len(forms):
        for end in range(min(start + LONGEST_PHRASE, len(forms)), start, -1):
            if concept := table.get(forms[start:end]):
                yield start, end, concept
                start = end - 1
                break
        start += 1


def is_known(word: str) -> bool:
    return singular(word) in glossary().words


def masked(words: Sequence[str]) -> list[str]:
    found = [THING if word == CODE else word for word in words]
    for start, end, _ in reversed(list(phrases_in(words, glossary().things))):
        found[start:end] = [THING]
    return [word for before, word in pairwise(["", *found]) if not before == word == THING]


def features(words: Sequence[str], *, asks: bool = False) -> list[str]:
    """Words, their parts, and their near neighbours. `asks` says that the clause has a question mark."""
    tokens = ["<", *(word if word == THING or is_known(word) else UNKNOWN for word in words), ">"]
    found = [part for word in words for part in _parts(word)]
    found += (f"{first} {second}" for first, second in pairwise(tokens))
    found += (f"{first[:4]}~{second[:4]}" for first, second in pairwise(tokens))
    found += (f"{first[:5]} _ {third[:5]}" for first, third in zip(tokens, tokens[2:], strict=False))
    return [*found, "?"] if asks else found


@lru_cache(maxsize=20_000)
def _parts(word: str) -> tuple[str, ...]:
    if word.startswith("<"):
        return (word,)
    edged = f"^{word}$"
    return (f"={word}", edged[:6], edged[-4:], *(edged[at : at + 4] for at in range(len(edged) - 3)))
