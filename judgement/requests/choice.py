"""Which runbook a clause asks for: one whose symptoms speak of the same change, and that it most resembles."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

from judgement.requests.changes import Change
from judgement.requests.intents import CONCEIVABLE, Intent, Mood, intents_of
from judgement.requests.roles import Role
from judgement.requests.text.clauses import TokenClause, clauses_of
from judgement.requests.text.tokens import Token, TokenShape, tags_of
from judgement.requests.text.vocabulary import ELSEWHERE, MEMBERSHIPS, THINGS, VERBS, Tag
from shared.project.runbook import Runbook
from shared.text.normalize import fold

SAME_WORDING = 0.85
"""A clause this like a symptom is how the operator says that people ask, even if it reads as a fault."""
SAME_TOPIC = 0.5
SAME_WORK = 0.66
"""How much of a symptom's topic a clause must repeat where the change is none of the directory's."""
MARGIN = 0.02
GENERAL_AT = 4
"""A runbook whose symptoms name this many kinds of group is for any group."""
CLEAR = 0.8
_INCLUDED_IN = {Change.GRANT: Change.CREATE, Change.REMOVE: Change.DISABLE, Change.UNLOCK: Change.RESET}
"""A joiner also gets access, a leaver also loses it, and a new password also unlocks."""
_NEWS = (Role.JOINS, Role.LEAVES)
_STEM = 5
_WORK_ROLES = [each.role for each in Change]
_MAKINGS = {Tag.CREATE, Tag.NEW}
_UNDOINGS = {Tag.TAKE, Tag.DELETE, Tag.DISABLE}
_RESCUES = {Tag.UNLOCK, Tag.RESET, Tag.FORGOT, Tag.LOCKED, Tag.PASSWORD}


class Wording(NamedTuple):
    grams: frozenset[str]
    """Character trigrams, which forgive endings and slips of the keyboard."""
    stems: frozenset[str]

    @classmethod
    def of(cls, tokens: Iterable[Token]) -> Self:
        words = [word for each in tokens if each.shape is not TokenShape.MARK for word in each.plain.split()]
        grams = frozenset(f" {word} "[at : at + 3] for word in words for at in range(len(word)))
        return cls(grams, frozenset(word.removesuffix("s")[:_STEM] for word in words))

    def likeness(self, other: "Wording") -> float:
        return 2 * len(self.grams & other.grams) / (len(self.grams) + len(other.grams) or 1)


class RequestSymptom(NamedTuple):
    intent: Intent
    wording: Wording
    topic: frozenset[str]
    """The stems of its own words, such as "on-call rota", or else of the kind of thing that it names."""
    work: frozenset[str]
    """The stems of a verb such as "instalar", which says what is done to the topic."""

    def share_in(self, said: Wording) -> float:
        return len(self.topic & said.stems) / len(self.topic) if self.topic else 0.0


class Fit(NamedTuple):
    score: float
    """From 0, for a clause that does not ask for the runbook, to 1."""
    is_own: bool = False
    """It repeats a symptom that is not plainly one of the directory's changes, so the operator's word decides."""
    is_sure: bool = False


_NO_FIT = Fit(0.0)


def _symptoms(intents: Sequence[Intent]) -> list[RequestSymptom]:
    found = []
    for intent in [each for each in intents if each.change] or intents:
        tokens = intent.clause.tokens
        own = [each for each in tokens if each.is_unlisted or each.has(*ELSEWHERE, Tag.NETWORK)]
        is_other_work = intent.change in (None, Change.OTHER)
        kinds = [
            each for each in tokens if each.has(*MEMBERSHIPS) or (is_other_work and each.has(Tag.MAIL, Tag.ACCOUNT))
        ]
        work = Wording.of(each for each in tokens if each.has(Tag.WORK, Tag.CHANGE))
        found.append(RequestSymptom(intent, Wording.of(tokens), Wording.of(own or kinds).stems, work.stems))
    return found


def _same_kind_of_verb(one: TokenClause, other: TokenClause) -> bool:
    """Nobody who wants a thing taken away wants it given, and joining a list is not making one."""
    clause, symptom = (tags_of(each for each in said.tokens if not each.has(Tag.DONE)) for said in (one, other))
    if symptom & _MAKINGS and symptom & MEMBERSHIPS and not clause & _MAKINGS:
        return False
    return all(clause.isdisjoint(kind) == symptom.isdisjoint(kind) for kind in (_UNDOINGS, _RESCUES))


class Profile:
    """What a runbook's symptoms say that it does."""

    def __init__(self, runbook: Runbook) -> None:
        self.runbook = runbook
        read = [intents_of(clauses_of(text)) for text in runbook.symptoms]
        self.symptoms = [symptom for intents in read for symptom in _symptoms(intents)]
        self._clauses = {fold(intent.clause.text) for intents in read for intent in intents}
        changes = Counter(each.intent.change or Change.OTHER for each in self.symptoms)
        self.change = changes.most_common(1)[0][0] if changes else Change.OTHER
        self.is_general = _is_general(self.change, self.symptoms)
        self._work = frozenset(stem for each in self.symptoms for stem in each.work)

    def expects(self, intent: Intent) -> bool:
        """Whether a symptom has this very clause, which is then no doubt whatever the classifier makes of it."""
        return fold(intent.clause.text) in self._clauses

    def is_about(self, intent: Intent) -> bool:
        """Whether a clause speaks of the runbook's own topic, as the full mailbox behind a request for space does."""
        said = Wording.of(intent.clause.tokens)
        return not self.is_general and any(each.share_in(said) >= SAME_TOPIC for each in self.symptoms)

    def fit(self, symptom: RequestSymptom, intent: Intent, said: Wording) -> Fit:
        change, likeness = symptom.intent.change, symptom.wording.likeness(said)
        has_same_verbs = intent.clause.tags & VERBS == symptom.intent.clause.tags & VERBS
        has_same_mood = intent.mood is symptom.intent.mood and intent.mood is not Mood.WONDERS
        if likeness >= SAME_WORDING and has_same_verbs and has_same_mood:
            return Fit(0.5 + likeness / 2, is_own=not symptom.intent.is_sure, is_sure=True)
        if self.is_general:
            is_the_change = change is intent.change is self.change
            return Fit(0.5 + likeness * 0.3, is_sure=intent.is_sure) if is_the_change else _NO_FIT
        if intent.is_sure and change is intent.change is self.change:
            is_the_topic = symptom.share_in(said) >= SAME_TOPIC
            return Fit(0.7 + likeness * 0.3, is_sure=True) if is_the_topic else _NO_FIT
        return self._fit_as_other_work(symptom, intent, said, likeness)

    def _fit_as_other_work(self, symptom: RequestSymptom, intent: Intent, said: Wording, likeness: float) -> Fit:
        """No list knows the work, so the clause must name the symptom's topic and want the same kind of thing done."""
        clause, share = intent.clause, symptom.share_in(said)
        is_a_wish = intent.mood in (Mood.ASKS, Mood.MENTIONS, Mood.REMARKS)
        if share < SAME_TOPIC or not is_a_wish or not _same_kind_of_verb(clause, symptom.intent.clause):
            return _NO_FIT
        has_the_verb = bool(self._work & said.stems)
        asks = has_the_verb or clause.is_question or clause.has(Tag.WANT, Tag.PLEASE, *VERBS, *_RESCUES)
        if share < SAME_WORK and not (asks and intent.chance(*_WORK_ROLES) >= CONCEIVABLE):
            return _NO_FIT
        wants_other_work = clause.has(Tag.WORK, Tag.CHANGE, Tag.HELP) and not has_the_verb and not clause.has(*_RESCUES)
        is_plain = (asks or intent.in_subject) and not wants_other_work and (has_the_verb or not symptom.work)
        is_sure = share >= SAME_WORK and is_plain
        # A doubtful fit comes after a general runbook that the clause surely asks for, and before any other.
        floor = 0.7 if is_sure else 0.3 if intent.is_sure else 0.62
        return Fit(floor + likeness * 0.3, is_own=True, is_sure=is_sure)


def _is_general(change: Change, symptoms: Sequence[RequestSymptom]) -> bool:
    if change.is_of_a_group:
        tokens = (token for each in symptoms for token in each.intent.clause.tokens)
        return len({each.plain for each in tokens if each.has(*MEMBERSHIPS)}) >= GENERAL_AT
    return change is not Change.OTHER and any(each.intent.change is change and not each.topic for each in symptoms)


class Choice(NamedTuple):
    intent: Intent
    profile: Profile
    score: float
    is_own: bool
    is_sure: bool
    is_tied: bool


def _lacks_an_object(clause: TokenClause) -> bool:
    """As "¿me lo pueden instalar?" does, whose topic is that of the clause before."""
    has_a_noun = any(
        each.has(*THINGS) or (each.is_unlisted and each is not clause.tokens[-1]) for each in clause.tokens
    )
    return clause.has(*VERBS, Tag.PLEASE) and clause.has(Tag.DET) and not has_a_noun


class Catalogue:
    """The request runbooks. A clause is weighed only against the symptoms that share a word's stem with it."""

    def __init__(self, runbooks: Iterable[Runbook]) -> None:
        self.profiles = [Profile(each) for each in runbooks]
        self._by_stem: dict[str, list[tuple[Profile, RequestSymptom]]] = defaultdict(list)
        self._by_change: dict[Change | None, list[tuple[Profile, RequestSymptom]]] = defaultdict(list)
        for profile in self.profiles:
            for symptom in profile.symptoms:
                if profile.is_general:
                    self._by_change[symptom.intent.change].append((profile, symptom))
                for stem in symptom.topic:
                    self._by_stem[stem].append((profile, symptom))
                if not symptom.topic:
                    self._by_change[None].append((profile, symptom))

    def choices(self, intents: Sequence[Intent]) -> list[Choice]:
        """What each clause asks for, if anything."""
        return list(filter(None, map(self._choice, intents, [None, *intents])))

    def _choice(self, intent: Intent, previous: Intent | None) -> Choice | None:
        said = Wording.of(intent.clause.tokens)
        if previous and _lacks_an_object(intent.clause):
            said = said._replace(stems=said.stems | Wording.of(previous.clause.tokens).stems)
        candidates = [each for stem in sorted(said.stems) for each in self._by_stem.get(stem, ())]
        if intent.change:
            candidates += [*self._by_change.get(intent.change, ()), *self._by_change.get(None, ())]
        fits: dict[Profile, Fit] = {}
        for profile, symptom in candidates:
            fit = profile.fit(symptom, intent, said)
            if fit > fits.get(profile, _NO_FIT):
                fits[profile] = fit
        if not fits:
            return None
        best, *rest = sorted(fits, key=fits.__getitem__, reverse=True)
        score, is_own, is_sure = fits[best]
        return Choice(intent, best, score, is_own, is_sure, is_tied=bool(rest) and score - fits[rest[0]].score < MARGIN)


def main_choice(choices: Sequence[Choice]) -> Choice:
    """The runbook that a message asks for most firmly, and the clause that does so best."""
    choices = _without_vague_removals(choices)
    sure = [each for each in choices if each.is_sure]
    rivals = [each for each in sure if each.is_own and not each.intent.in_subject] or sure or choices
    weights: dict[Profile, float] = defaultdict(float)
    for each in rivals:
        weights[each.profile] += _weight(each)
    profile = max(weights, key=weights.__getitem__)
    wider = (each for each in sure if each.profile.change is _INCLUDED_IN.get(profile.change) and _odds(each) >= CLEAR)
    profile = next((each.profile for each in wider), profile)
    return max((each for each in choices if each.profile is profile), key=lambda each: (each.is_sure, _weight(each)))


def _odds(choice: Choice) -> float:
    return choice.score if choice.is_own else choice.intent.chance(choice.profile.change.role, *_NEWS)


def _weight(choice: Choice) -> float:
    """A wish counts for more than a mention, and the body for more than the subject."""
    intent = choice.intent
    return _odds(choice) * (2 if intent.is_a_wish else 1) * (0.5 if intent.in_subject else 1)


def _without_vague_removals(choices: Sequence[Choice]) -> Sequence[Choice]:
    """ "Quítenle los accesos", said of a leaver, names no group, and means the account."""
    if not any(each.profile.change is Change.DISABLE and each.intent.clause.has(Tag.LEAVER) for each in choices):
        return choices
    return [each for each in choices if each.profile.change is not Change.REMOVE or each.intent.clause.groups]
