"""Which person a name means."""

import sys
from dataclasses import dataclass

from gateway.directory.search.index import Shortlist, WordIndex, in_doubt, sure_of
from shared.text.normalize import folded_words

PARTICLES = frozenset({"de", "del", "la", "las", "los", "y", "da", "das", "do", "dos", "e", "van", "von", "el"})
_TITLES = frozenset(
    [
        "sr",
        "sra",
        "srta",
        "don",
        "dona",
        "dr",
        "dra",
        "ing",
        "lic",
        "mr",
        "mrs",
        "ms",
        "usuario",
        "usuaria",
        "user",
        "utilizador",
    ]
)
LONGEST_NAME = 8


def name_words(name: str) -> tuple[str, ...]:
    words = (word for word in folded_words(name) if word not in PARTICLES and word not in _TITLES)
    return tuple(map(sys.intern, dict.fromkeys(words)))


@dataclass(frozen=True, slots=True)
class PersonName:
    dn: str
    given: tuple[str, ...]
    surnames: tuple[str, ...]
    words: tuple[str, ...]
    """Those, the display name's, and the account's."""


def person_name(dn: str, *, account: str, shown: str, given: str, surname: str) -> PersonName:
    shown_words, given_words, surname_words = name_words(shown), name_words(given), name_words(surname)
    words, surnames = (*shown_words, *given_words, *surname_words), surname_words or shown_words[1:]
    given_names = given_words or tuple(word for word in shown_words if word not in surnames)
    # A display name often has the second surname that `sn` lacks.
    if given and shown_words[: len(given_names + surnames)] == given_names + surnames:
        surnames = shown_words[len(given_names) :]
    return PersonName(dn, given_names, surnames, tuple(dict.fromkeys((*words, *name_words(account)))))


def choose_person(text: str, index: WordIndex[PersonName]) -> Shortlist:
    """Sure only of a given name and a surname that one person alone has."""
    words = name_words(text)
    if len(words) > LONGEST_NAME:
        return Shortlist()
    if fitting := index.with_all(words):
        is_sure = len(fitting) == 1 and _is_full_name(words, fitting[0])
        return sure_of(fitting[0]) if is_sure else in_doubt(fitting)
    # Many directories keep only the first of two surnames.
    shorter = index.with_all(words[:-1]) if len(words) > 2 else []
    if len(shorter) == 1 and words[:-1] == shorter[0].given + shorter[0].surnames and len(shorter[0].surnames) == 1:
        return sure_of(shorter[0])
    return in_doubt(index.near(words))


def _is_full_name(words: tuple[str, ...], person: PersonName) -> bool:
    has_given, has_surname = not set(words).isdisjoint(person.given), not set(words).isdisjoint(person.surnames)
    return len(words) > 1 and has_given and has_surname
