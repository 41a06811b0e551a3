"""What the classifiers see of a clause. Things are masked, so that a role does not depend on the topic."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import combinations, pairwise

from judgement.sentences.languages import Phrase, glossary
from judgement.sentences.spelling import CODE, NUMBER, singular

THING, UNKNOWN = "<thing>", "<unknown>"
NEGATION = "NOT"
HELP, PLEASE, PLACE = "HELP", "COULD", "PLACE"
"""Senses of the language files that code asks for by name."""
LONGEST_PHRASE = 4
MOST_PAIRED = 10
_TIMES = ("day", "earlier", "now")


def phrases_in(words: Sequence[str], table: Mapping[Phrase, str]) -> Iterator[tuple[int, int, str]]:
    """The start, end and concept of each phrase of `table`. The longest wins, and none overlap."""
    forms, free_from = tuple(map(singular, words)), 0
    first_words = glossary().first_words
    for start, form in enumerate(forms):
        if start < free_from or form not in first_words:
            continue
        for end in range(min(start + LONGEST_PHRASE, len(forms)), start, -1):
            if concept := table.get(forms[start:end]):
                yield start, end, concept
                free_from = end
                break


def is_known(word: str) -> bool:
    return singular(word) in glossary().words or _sense(word) is not None


def masked(words: Sequence[str]) -> list[str]:
    words = _without_since(words)
    found = [THING if word == CODE else word for word in words]
    for start, end, _ in reversed(list(phrases_in(words, glossary().things))):
        found[start:end] = [THING]
    return [word for before, word in pairwise(["", *found]) if not before == word == THING]


def _without_since(words: Sequence[str]) -> Sequence[str]:
    """A closing "desde las 8" changes nothing of what a clause does, though "desde Excel" may."""
    known = glossary()
    start = next((at for at, word in enumerate(words) if at and word in known.since), len(words))
    is_a_time = all(word == NUMBER or word in known.small_words or _sense(word) in _TIMES for word in words[start:])
    return words[:start] if is_a_time else words


def sense_features(words: Sequence[str], *, joint: str = "", asks: bool = False) -> list[str]:
    """The senses of the words, alone and in pairs. A word is seen as itself only in a run of three.

    A few thousand clauses are too few to learn single words from: "obra" would come to mean damage.
    """
    outlined = [outline(word) for word in words]
    senses = [each for each in outlined if each.isupper() or each == THING][:MOST_PAIRED]
    marks = [*filter(None, [joint]), *["?"] * asks, *["+"] * (NEGATION not in outlined)]
    edged = ["<", *words, ">"]
    return [
        *outlined,
        *marks,
        *(f"{first} {second}" for first, second in pairwise(["^", *outlined, "$"])),
        *(f"{first}>{second}" for first, second in combinations(senses, 2)),
        *(f"{mark}:{sense}" for mark in marks for sense in senses),
        *(" ".join(edged[at : at + 3]) for at in range(len(words))),
    ]


def word_features(words: Sequence[str]) -> list[str]:
    """Words, their parts and their neighbours."""
    found = [part for word in words for part in _parts(word)]
    return found + [f"{first[:5]}~{second[:5]}" for first, second in pairwise(["<", *words, ">"])]


@lru_cache(maxsize=20_000)
def outline(word: str) -> str:
    """A word's sense in capitals, or else its ending. A language's small words stay as they are."""
    if word in glossary().negations:
        return NEGATION
    if word.startswith("<") or word in glossary().small_words:
        return word
    if sense := _sense(word):
        return sense.upper()
    if ending := next((each for each in glossary().endings if word.endswith(each) and len(word) > len(each) + 2), None):
        return f"-{ending}"
    return "_" if is_known(word) else UNKNOWN


@lru_cache(maxsize=20_000)
def _sense(word: str) -> str | None:
    known = glossary().senses
    stems = (f"{word[:end]}*" for end in range(len(word), 2, -1))
    return next((known[each] for each in (word, *stems) if each in known), None)


@lru_cache(maxsize=20_000)
def _parts(word: str) -> tuple[str, ...]:
    return (word,) if word.startswith("<") else (f"={word}", f"{word[:4]}-", f"{word[:6]}-", f"-{word[-3:]}")
