"""What the transformer is told of some clauses: their tokens, and how their words relate to a runbook's wording."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from judgement.offline.profile import Profile
from judgement.offline.transformer.vocabulary import token_of, tokens_of
from judgement.offline.wording import telling
from judgement.sentences.features import phrases_in
from judgement.sentences.languages import ANY_THING, glossary
from judgement.sentences.meanings import Array, has_meaning, meanings, rarities
from judgement.sentences.reading import Clause
from judgement.sentences.spelling import CODE, WORD, singular, spelling

_KINDS_OF_CONCEPT, _CIRCLES = 3, 4
_FULL_STOP = re.compile(r"[.!…\n]\s*$")


class _Word(NamedTuple):
    """A word, or the mark that ends a clause."""

    written: str
    spelt: str
    tokens: tuple[int, ...]
    clause: int
    starts_its_clause: bool = False


class Passage:
    """Each array has a row for each token."""

    def __init__(self, body: Sequence[Clause], subject: Sequence[Clause] = ()) -> None:
        self.clauses, self._in_subject = (*subject, *body), len(subject)
        self._words = [word for at, each in enumerate(self.clauses) for word in _words(each, at)]
        self._spelt = [each.spelt for each in self._words]
        self._word_of = np.repeat(np.arange(len(self._words)), [len(each.tokens) for each in self._words])
        self._vectors, self._said = meanings(self._spelt), [telling(each.words) for each in self.clauses]
        known = glossary()
        self._concepts = [list(phrases_in(self._spelt, each)) for each in (known.things, known.related, known.states)]
        self.tokens = np.array([token for each in self._words for token in each.tokens], dtype=np.int64)
        self.clause_of = np.array([each.clause for each in self._words], dtype=np.int64)[self._word_of]

    def alone(self) -> Array:
        """What holds whatever the runbook. A word's vector comes first, and outlasts a typo where its tokens do not."""
        marks = [
            (has_meaning(each.spelt), each.written.istitle(), each.starts_its_clause, each.clause < self._in_subject)
            for each in self._words
        ]
        return np.hstack([self._vectors, rarities(self._spelt)[:, None], marks], dtype=np.float32)[self._word_of]

    def beside(self, profile: Profile) -> Array:
        by_word = np.hstack(
            [
                self._shared_words(profile),
                _likeness(self._vectors, profile.vectors),
                _likeness(self._vectors, profile.title_vectors),
                self._named(profile),
            ]
        )
        by_clause = np.array([_overlap(each, profile) for each in self._said])
        return np.hstack([by_word[self._word_of], by_clause[self.clause_of]], dtype=np.float32)

    def _shared_words(self, profile: Profile) -> Array:
        marks = [
            (form in profile.words, form[:5] in profile.stems, form in profile.chief, _is_its_code(word, profile))
            for word, form in zip(self._words, map(singular, self._spelt), strict=True)
        ]
        return np.array(marks, dtype=np.float32)

    def _named(self, profile: Profile) -> Array:
        """For each kind of concept, whether the word names the runbook's own, one that goes with it, or another."""
        found = np.zeros((len(self._words), _KINDS_OF_CONCEPT, _CIRCLES), dtype=np.float32)
        for kind, phrases in enumerate(self._concepts):
            for start, end, concept in phrases:
                found[start:end, kind, _circle(concept, profile)] = 1
        return found.reshape(len(self._words), -1)


def _words(clause: Clause, at: int) -> Iterator[_Word]:
    for place, written in enumerate(WORD.findall(clause.whole)):
        yield _Word(written, spelling(written), tokens_of(written), at, starts_its_clause=place == 0)
    if not clause.whole[-1].isalnum():
        mark = "?" if clause.asks else "." if _FULL_STOP.search(clause.whole) else ","
        yield _Word(mark, mark, (token_of(mark),), at)


def _is_its_code(word: _Word, profile: Profile) -> bool:
    if word.spelt == CODE:
        return profile.has_code_among([word.written, re.sub(r"(?<=[^\W\d])(?=\d)", "-", word.written)])
    return word.spelt in profile.choices


def _likeness(vectors: Array, others: Array) -> Array:
    """How close each word comes in meaning to any of the others."""
    return np.asarray(2 * (vectors @ others.T).max(axis=1, initial=0, keepdims=True) ** 2)


def _circle(concept: str, profile: Profile) -> int:
    if concept == ANY_THING:
        return 2
    circles = (profile.chief, profile.concepts.all, profile.explained)
    return next((at for at, circle in enumerate(circles) if concept in circle), len(circles))


def _overlap(said: frozenset[str], profile: Profile) -> tuple[float, ...]:
    """How much of a clause is in the runbook, how much of a symptom is in the clause, and what the runbook acts on."""
    of_a_symptom = max((len(said & each) / len(each) for each in profile.phrase_words if each), default=0)
    in_the_runbook = len(said & profile.words) / max(len(said), 1)
    return in_the_runbook, of_a_symptom, profile.acts_on_requester, profile.names_its_target
