"""Accounting for the rest of a message: every clause is the request, a reason for it, or a doubt."""

from collections.abc import Iterator, Sequence
from enum import Enum

from judgement.requests.changes import Change
from judgement.requests.doubts.additions import BEYOND, adds_more, wants_one_more_thing
from judgement.requests.doubts.doubt import MORE_WORK, PLAIN, STOPS, SUSPECT, Doubt
from judgement.requests.doubts.leftovers import has_a_rider, has_unknown_frame, has_unknown_place, unfamiliar_words
from judgement.requests.doubts.withdrawals import only_narrows
from judgement.requests.intents import CONCEIVABLE, SURE, Intent
from judgement.requests.roles import Role
from judgement.requests.text.vocabulary import ELSEWHERE, THINGS, VERBS, Tag


class Firmness(Enum):
    """How firmly a message asks. Each value is the odds of wanting a person at which another clause is a doubt."""

    OUTRIGHT = 0.6
    """It tells the desk what to do: "¿me pueden desbloquear?"."""
    STATED = 0.45
    """It gives the matter and leaves the rest unsaid: "mi cuenta está bloqueada"."""
    HEADING = 0.25
    """Only the subject names it."""


MERE_STORY = 0.85
"""The odds that it takes for a clause which leads up to an outright request, and has no such word."""
_MOST_UNFAMILIAR = 1
_HINTS = (Tag.IF, Tag.HOW, Tag.WITHDRAWN, Tag.BEFORE, Tag.ALSO, *ELSEWHERE)
_WISHES = (Tag.WANT, Tag.PLEASE, Tag.ALSO, *VERBS)
_GOES_WITH: dict[Change, set[Role]] = {
    Change.GRANT: {Role.SHUT_OUT, Role.JOINS, Role.LEAVES},
    Change.REMOVE: {Role.LEAVES, Role.JOINS},
    Change.CREATE: {Role.JOINS, Role.LEAVES, Role.SHUT_OUT, Role.RESET},
    Change.DISABLE: {Role.LEAVES, Role.JOINS},
    Change.RESET: {Role.SHUT_OUT, Role.UNLOCK, Role.JOINS},
    Change.UNLOCK: {Role.SHUT_OUT, Role.JOINS},
    Change.OTHER: {Role.SHUT_OUT, Role.LEAVES, Role.JOINS},
}
_CHANGES = MORE_WORK - {Role.WORK}


def doubts(
    intents: Sequence[Intent],
    asking: Sequence[Intent],
    change: Change,
    firmness: Firmness,
    *,
    is_own: bool,
    harmless: Sequence[Intent] = (),
) -> Iterator[Doubt]:
    """Either the classifier or the word lists can raise one.

    `is_own` says that `asking` repeat the operator's own symptoms, which may be work that the classifier never saw.
    `harmless` are the clauses in which the classifier of remarks clearly sees nothing against the request.
    """
    first = next((at for at, each in enumerate(intents) if each in asking and not each.in_subject), 0)
    for at, intent in enumerate(intents):
        asks = intent in asking
        if asking and only_narrows(intent, change):
            continue
        is_a_topic = intent.in_subject and _is_a_topic(intent, firmness)
        harmful = STOPS if is_a_topic or (asks and is_own) else _harmful_roles(intent, change)
        is_cleared = intent in harmless and firmness is Firmness.OUTRIGHT and not _may_want_something(intent)
        bar = MERE_STORY if is_cleared else _bar(intent, firmness, asks=asks, leads_up=at < first)
        if intent.chance(*harmful) >= bar:
            yield _doubt(intent, harmful, firmness)
        elif intent.chance(Role.ALARM) >= SUSPECT:
            yield Doubt.of(intent, Role.ALARM)
        elif intent.chance(Role.ALARM) >= CONCEIVABLE and _is_new(intent):
            yield Doubt.of(intent)
        elif asks and adds_more(intent.clause, change):
            yield Doubt.of(intent, Role.WORK, is_plain=True)
        elif not asks and (listed := _listed_objection(intent, change)):
            yield Doubt.of(intent, listed)
        elif asking and not asks and at > first and (turn := _afterthought(intent, change, firmness)):
            yield Doubt.of(intent, turn)


def leftovers(asking: Sequence[Intent], change: Change) -> Iterator[Doubt]:
    """Some clause of the body must ask in known words, and none may add an unknown place or rider to the change."""
    placed = [each for each in asking if has_unknown_place(each.clause, change)]
    body = [each for each in asking if each.is_sure and not each.in_subject]
    ridden = [each for each in body if each.is_a_wish and has_a_rider(each.clause, change)]
    framed = body if all(has_unknown_frame(each.clause) for each in body) else []
    return (Doubt.of(each) for each in (*placed, *framed, *ridden))


def unvouched(intents: Sequence[Intent], change: Change) -> Iterator[Doubt]:
    """Where no approver will read the case, it is not enough that nothing is known to speak against it."""
    for intent in intents:
        if intent.in_subject or only_narrows(intent, change):
            continue
        is_new = _is_new(intent) if intent.change else bool(unfamiliar_words(intent.clause))
        if is_new or intent.chance(Role.ALARM) >= CONCEIVABLE:
            yield Doubt.of(intent)


def _may_want_something(intent: Intent) -> bool:
    """The classifier of remarks knows nothing of other work."""
    clause = intent.clause
    has_the_words = clause.has(*_WISHES, *ELSEWHERE, Tag.FAULT, Tag.BEFORE)
    return clause.is_question or has_the_words or intent.odds[Role.WORK] >= PLAIN


def _is_new(intent: Intent) -> bool:
    """Whether the classifier has too little to go by for its "harmless" to be believed."""
    return len(unfamiliar_words(intent.clause)) > _MOST_UNFAMILIAR


def _harmful_roles(intent: Intent, change: Change) -> list[Role]:
    """Words that merely lean towards another change, and do not ask for it, are harmless."""
    harmless = {Role.CONTEXT, Role.BEHALF, *_CHANGES}
    other = intent.change
    if other and other is not change and intent.is_a_wish and intent.odds[other.role] >= SURE:
        harmless.discard(other.role)
    harmless |= _GOES_WITH[change]
    return [each for each in Role if each not in harmless]


def _bar(intent: Intent, firmness: Firmness, *, asks: bool, leads_up: bool) -> float:
    """People tell their story first. What takes a request back, or adds to it, mostly comes after."""
    clause = intent.clause
    if intent.in_subject and not clause.has(Tag.NOT, *_HINTS):
        return MERE_STORY if firmness is Firmness.OUTRIGHT else firmness.value
    turns = any(each.has(Tag.BUT, Tag.AND, Tag.INSTEAD) for each in clause.tokens[:3])
    asks_something_else = clause.is_question and not asks and not leads_up
    if clause.has(*_HINTS) or asks_something_else or (turns and not leads_up):
        return min(firmness.value, SUSPECT)
    is_mere_story = leads_up and firmness is Firmness.OUTRIGHT and not asks and not clause.is_question
    # In "olvidé la clave del cofre, ¿me la resetean?" the story holds the request's object.
    return MERE_STORY if is_mere_story and not clause.has(Tag.FORGOT, Tag.LOCKED) else firmness.value


def _doubt(intent: Intent, harmful: Sequence[Role], firmness: Firmness) -> Doubt:
    role = max(harmful, key=intent.chance)
    if intent.chance(*STOPS) >= SUSPECT:
        role = max(STOPS, key=intent.chance)
    is_plain = intent.chance(role) >= PLAIN and (role not in MORE_WORK or intent.clause.has(*_WISHES))
    is_plain = is_plain and not (role in MORE_WORK and intent.clause.tokens[0].has(Tag.BECAUSE))
    # Other work in the subject may be what the case is really about, and no addition to it.
    is_plain = is_plain and not (intent.in_subject and role in MORE_WORK and firmness is Firmness.OUTRIGHT)
    return Doubt.of(intent, role, is_plain=is_plain)


def _is_a_topic(intent: Intent, firmness: Firmness) -> bool:
    """As "Permisos de Andrés" and "Retiro" are, which head all kinds of requests. A firm body overrules more."""
    subject = intent.clause
    if subject.has(Tag.SYSTEM, Tag.WORK) or (subject.has(*VERBS) and intent.odds[Role.WORK] >= MERE_STORY):
        return False
    says_what_to_do = subject.has(*VERBS) and subject.has(*THINGS)
    return firmness is Firmness.OUTRIGHT or not (says_what_to_do or subject.has(Tag.FAULT, Tag.HARDWARE))


def _listed_objection(intent: Intent, change: Change) -> Role | None:
    clause = intent.clause
    may_be_work = intent.chance(Role.WORK, Role.FAULT) >= CONCEIVABLE
    if may_be_work and clause.has(Tag.ALSO) and clause.has(*BEYOND[change], *VERBS, Tag.WANT) and not clause.groups:
        return Role.WORK
    if may_be_work and clause.has(Tag.HARDWARE) and clause.has(*VERBS, Tag.WANT):
        return Role.WORK
    if change is Change.CREATE and clause.has(Tag.ADD, Tag.GIVE) and clause.has(Tag.RESOURCE):
        return Role.WORK
    if may_be_work and change is Change.GRANT and clause.has(Tag.BEFORE):
        return Role.FAULT
    is_of_a_login = change in (Change.UNLOCK, Change.RESET, Change.CREATE)
    names_a_login = clause.has(Tag.PASSWORD, Tag.LOCKED, Tag.ENTER, Tag.ACCOUNT) or len(clause.tokens) <= 3
    if is_of_a_login and names_a_login and clause.has(Tag.SYSTEM, Tag.SERVICE) and not clause.has(Tag.DIRECTORY):
        return Role.SHUT_OUT
    return None


def _afterthought(intent: Intent, change: Change, firmness: Firmness) -> Role | None:
    """What follows a request and is a doubt by its grammar alone, whatever words it has."""
    clause = intent.clause
    if clause.is_question and not clause.has(Tag.PLEASE, Tag.HELP, Tag.ME, Tag.CHAT, Tag.THEM):
        return Role.QUESTION
    if clause.tokens[0].has(Tag.BUT):
        if change is Change.GRANT and firmness is not Firmness.OUTRIGHT and clause.has(Tag.FAULT):
            return Role.FAULT  # "Tengo permiso, pero no puedo guardar".
        is_idle = len(clause.tokens) <= 2 or clause.has(Tag.PASSWORD, Tag.FAULT, Tag.WANT, Tag.PLEASE)
        if not is_idle and (firmness is not Firmness.OUTRIGHT or intent.odds[Role.CONTEXT] < MERE_STORY):
            return Role.HOLD
    return Role.WORK if wants_one_more_thing(clause) else None
