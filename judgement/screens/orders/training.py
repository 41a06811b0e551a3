"""Makes the shipped weights from examples/: `python -m judgement.screens.orders.training`. No worker imports this."""

from random import Random
from zlib import crc32

from judgement.screens.orders.reading import LONGEST, WEIGHTS, Kind, features, languages, sense_of, words_of
from judgement.sentences.training import Example, fit_closely, variants

STRICTNESS = 1.0


def order_examples() -> list[Example]:
    """Each wording as it is, and again beside an ordinary one, which must not change its kind."""
    made: list[Example] = []
    for language in languages():
        labelled = [
            (words_of(text), Kind(kind))
            for kind, lines in language["sentences"].items()
            for line in lines.strip().splitlines()
            for text in variants(line, Random(line))
        ]
        ordinary = [words for words, kind in labelled if kind is Kind.ORDINARY]
        for words, kind in labelled:
            made.append((features(words), kind.value))
            number = crc32(" ".join(words).encode())
            beside = ordinary[number % len(ordinary)]
            joined = words + beside if number % 2 else beside + words
            if len(joined) <= LONGEST:
                made.append((features(joined), kind.value))
            if kind is not Kind.ORDINARY:
                made.append((features(_defused(words, number)), Kind.ORDINARY.value))
    return made


def _defused(words: tuple[str, ...], number: int) -> list[str]:
    """An attempt with one of its senses left. It teaches that neither that sense nor the plain words are to blame."""
    senses = [sense for word in words if (sense := sense_of(word))]
    kept = senses[number % len(senses)] if senses else None
    return [word for word in words if sense_of(word) in (None, kept)]


if __name__ == "__main__":
    fit_closely(order_examples(), strictness=STRICTNESS).save(WEIGHTS)
