"""Which runbook a clause asks for: one whose symptoms speak of the same change, and that it most resembles."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from judgement.requests.changes import Change
from judgement.requests.intents import Intent, Mood, intents_of
from judgement.requests.text.clauses import clauses_of
from judgement.requests.text.tokens import Token, TokenShape
from judgement.requests.text.vocabulary import VERBS, Tag
from shared.project.runbook import Runbook

SAME_WORDING = 0.85
"""A clause this like a symptom is how the operator says that people ask, even if it reads as a fault."""
SAME_TOPIC = 0.5
SAME_WORK = 0.7
"""How much of a symptom a clause must repeat where the word lists do not know the change."""
MARGIN = 0.02
GENERAL_AT = 4
"""A runbook whose symptoms name this many kinds of group is for any group."""
_KINDS = (Tag.RESOURCE, Tag.LICENCE, Tag.SERVICE)
_CONTENT = (*_KINDS, *VERBS, Tag.SYSTEM, Tag.HARDWARE, Tag.ACCOUNT, Tag.PASSWORD, Tag.ACCESS, Tag.DIRECTORY, Tag.NEW)

Grams = frozenset[str]


def grams(tokens: Iterable[Token]) -> Grams:
    """Character trigrams, which forgive endings and slips of the keyboard."""
    words = (f" {word} " for each in tokens if each.shape is not TokenShape.MARK for word in each.plain.split())
    return frozenset(word[at : at + 3] for word in words for at in range(len(word) - 2))


def _likeness(one: Grams, other: Grams) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)


def _share(part: Grams, whole: Grams) -> float:
    return len(part & whole) / len(part) if part else 0.0


class RequestSymptom(NamedTuple):
    intent: Intent
    whole: Grams
    content: Grams
    topic: Grams
    """Its own words, such as "on-call rota", or else the kind of thing that it names."""


def _symptoms(text: str) -> list[RequestSymptom]:
    intents = intents_of(clauses_of(text))
    found = []
    for intent in [each for each in intents if each.change] or intents:
        tokens = intent.clause.tokens
        own = [each for each in tokens if each.is_unlisted]
        topic = own or [each for each in tokens if each.has(*_KINDS, Tag.SYSTEM, Tag.HARDWARE)]
        content = [each for each in tokens if each.is_unlisted or each.has(*_CONTENT)]
        found.append(RequestSymptom(intent, grams(tokens), grams(content), grams(topic)))
    return found


class Profile:
    """What a runbook's symptoms say that it does."""

    def __init__(self, runbook: Runbook) -> None:
        self.runbook = runbook
        self._symptoms = [symptom for text in runbook.symptoms for symptom in _symptoms(text)]
        changes = Counter(each.intent.change for each in self._symptoms if each.intent.change)
        self.change = changes.most_common(1)[0][0] if changes else Change.OTHER
        kinds = {token.plain for each in self._symptoms for token in each.intent.clause.tokens if token.has(*_KINDS)}
        if self.change in (Change.GRANT, Change.REMOVE):
            self.is_general = len(kinds) >= GENERAL_AT
        else:
            self.is_general = any(each.intent.change is self.change and not each.topic for each in self._symptoms)

    def fit(self, intent: Intent, said: Grams) -> float:
        """From 0, for a clause that does not ask for this runbook, to 1. `said` are the clause's trigrams."""
        if intent.mood not in (Mood.ASKS, Mood.MENTIONS, Mood.REMARKS, Mood.REPORTS_FAULT):
            return 0.0
        return max(self._fit(each, intent, said) for each in self._symptoms)

    def _fit(self, symptom: RequestSymptom, intent: Intent, said: Grams) -> float:
        change, likeness = symptom.intent.change, _likeness(symptom.whole, said)
        if change is intent.change and likeness >= SAME_WORDING:
            return 0.5 + likeness / 2
        if intent.mood is Mood.REPORTS_FAULT:
            return 0.0
        if change in (None, Change.OTHER):
            verbs, wanted = intent.clause.tags & VERBS, symptom.intent.clause.tags & VERBS
            agrees = intent.change in (None, Change.OTHER, self.change) and (verbs == wanted or not wanted)
            return 0.6 + likeness * 0.4 if agrees and _share(symptom.content, said) >= SAME_WORK else 0.0
        if change is not intent.change or not intent.is_wish:
            return 0.0
        if self.is_general:
            return 0.5 + likeness * 0.3
        return 0.7 + likeness * 0.3 if _share(symptom.topic, said) >= SAME_TOPIC else 0.0


class Choice(NamedTuple):
    intent: Intent
    profile: Profile
    score: float
    is_tied: bool


def choose(intent: Intent, profiles: Sequence[Profile]) -> Choice | None:
    said = grams(intent.clause.tokens)
    ranked = sorted(((each.fit(intent, said), at) for at, each in enumerate(profiles)), reverse=True)
    if not ranked or not ranked[0][0]:
        return None
    score, at = ranked[0]
    return Choice(intent, profiles[at], score, is_tied=len(ranked) > 1 and score - ranked[1][0] < MARGIN)
