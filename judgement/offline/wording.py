"""The concepts and the telling words of a piece of text, in any of the known languages."""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from judgement.sentences.features import phrases_in
from judgement.sentences.languages import ANY_THING, glossary
from judgement.sentences.roles import Role
from judgement.sentences.spelling import singular, spelt

COMMON_IN_ROLES = 7
"""A word that the labelled lines use in this many roles says nothing of a topic."""


class Concepts(NamedTuple):
    things: frozenset[str]
    """Named by a noun."""
    related: frozenset[str]
    """Hinted at, as a printer is by "imprime"."""
    states: frozenset[str]
    """Kinds of fault that need a repair of their own, such as full or locked."""

    @property
    def all(self) -> frozenset[str]:
        return self.things | self.related | self.states

    @property
    def topics(self) -> frozenset[str]:
        """The things, whether named or hinted at."""
        return self.things | (self.related & glossary().thing_concepts)


def concepts(words: Sequence[str]) -> Concepts:
    return _concepts(tuple(words))


@lru_cache(maxsize=256)  # Weighing one case asks about the same clauses several times.
def _concepts(words: tuple[str, ...]) -> Concepts:
    known = glossary()
    things, related, states = (
        frozenset(concept for _, _, concept in phrases_in(words, table))
        for table in (known.things, known.related, known.states)
    )
    return Concepts(things - {ANY_THING}, related, states)


def telling(words: Iterable[str]) -> frozenset[str]:
    """The words that may carry a topic, each in its singular form."""
    return frozenset(map(singular, telling_forms(words)))


def telling_forms(words: Iterable[str]) -> list[str]:
    """The same words as they were spelt, each once."""
    return [
        word for word in dict.fromkeys(words) if len(word) > 2 and word.isalpha() and singular(word) not in _common()
    ]


@cache
def _common() -> frozenset[str]:
    known = glossary()
    common: set[str] = set()
    for language in known.languages:
        used = [set(map(singular, spelt(" ".join(language.sections.get(role, []))))) for role in Role]
        common |= {word for word in set().union(*used) if sum(word in each for each in used) >= COMMON_IN_ROLES}
        common |= language.articles
    named = {phrase[0] for table in (known.things, known.related, known.states) for phrase in table if len(phrase) == 1}
    return frozenset(common - named)
