"""What the networks are told of a clause. Of a runbook they see only how the clause's words relate to its wording."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from judgement.offline.network import TOKENS, Indices, Input
from judgement.offline.profile import Profile
from judgement.offline.wording import telling
from judgement.sentences.features import outline, phrases_in
from judgement.sentences.languages import ANY_THING, glossary
from judgement.sentences.meanings import Array, has_meaning, key, meanings, rarities
from judgement.sentences.reading import Clause
from judgement.sentences.spelling import CODE, WORD, singular

WEIGHTS = Path(__file__).with_name("weights")
MEANING_SCALE = 4
"""Brings a vector's components to about the size of the other numbers."""
START, ASKS = "<start>", "<asks>"


def word_inputs(words: Sequence[str]) -> tuple[Array, Indices]:
    """What each word means and how it is spelt, whatever the runbook."""
    flags = np.array([(1, not has_meaning(word)) for word in words], dtype=np.float32)
    return np.hstack([MEANING_SCALE * meanings(words), flags]), np.array([_tokens(word) for word in words])


def clause_input(clause: Clause, profile: Profile, *, in_subject: bool = False) -> Input:
    """Its first word is the one that joins it to the clause before, or a mark that stands for a pause."""
    words = (clause.joint.rpartition(" ")[2] or (ASKS if clause.asks else START), *clause.words)
    alone, tokens = word_inputs(words)
    pairs = [[key(f"{first[:6]} {second[:6]}") % TOKENS] for first, second in pairwise((*words, "."))]
    vectors = meanings(words)
    columns = (
        alone,
        rarities(words)[:, None],
        _as_written(clause),
        _shared_words(words, profile),
        _likeness(vectors, profile.vectors),
        _likeness(vectors, profile.title_vectors),
        _concepts(words, profile),
    )
    facts = (
        1,
        in_subject,
        clause.asks,
        profile.acts_on_requester,
        profile.names_its_target,
        *_overlap(clause, profile),
    )
    return Input(np.hstack(columns, dtype=np.float32), np.hstack([tokens, pairs]), np.array(facts, dtype=np.float32))


@lru_cache(maxsize=20_000)
def _tokens(word: str) -> tuple[int, ...]:
    parts = (f"={word}", f"{word[:5]}-", f"-{word[-3:]}", f"-{word[-2:]}", outline(word))
    return tuple(key(each) % TOKENS for each in parts)


def _as_written(clause: Clause) -> Array:
    """What one spelling loses: the capital of a name, and the accent of a past tense."""
    first, *others = WORD.findall(clause.text)
    marks = [(False, False), (False, first[-1] in "éóí"), *((each.istitle(), each[-1] in "éóí") for each in others)]
    return np.array(marks, dtype=np.float32)


def _shared_words(words: Sequence[str], profile: Profile) -> Array:
    forms = map(singular, words)
    marks = [(each in profile.words, each[:5] in profile.stems, each in profile.chief) for each in forms]
    return np.array(marks, dtype=np.float32)


def _likeness(vectors: Array, others: Array) -> Array:
    """How close each word comes in meaning to any of the others."""
    return np.asarray(2 * (vectors @ others.T).max(axis=1, initial=0, keepdims=True) ** 2)


def _concepts(words: Sequence[str], profile: Profile) -> Array:
    """For each kind of concept, whether the word names the runbook's own, one that goes with it, or another."""
    known = glossary()
    found = np.zeros((len(words), 3, 4), dtype=np.float32)
    for kind, table in enumerate((known.things, known.related, known.states)):
        for start, end, concept in phrases_in(words, table):
            found[start:end, kind, _bearing(concept, profile)] = 1
    found[[word == CODE for word in words], 0, 0 if profile.names_its_target else 3] = 1
    return found.reshape(len(words), -1)


def _bearing(concept: str, profile: Profile) -> int:
    if concept == ANY_THING:
        return 2
    circles = (profile.chief, profile.concepts.all, profile.explained)
    return next((at for at, circle in enumerate(circles) if concept in circle), len(circles))


def _overlap(clause: Clause, profile: Profile) -> tuple[float, float, float]:
    """How much of the clause is in the runbook, how much of a symptom is in the clause, and how much it says."""
    said = telling(clause.words)
    of_a_symptom = max((len(said & each) / len(each) for each in profile.phrase_words if each), default=0)
    return len(said & profile.words) / max(len(said), 1), of_a_symptom, min(len(said), 8) / 4
