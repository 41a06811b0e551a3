"""Accounting for the rest of a message: every clause is the request, a reason for it, or a doubt."""

import itertools
from collections.abc import Iterator, Sequence
from enum import Enum
from typing import NamedTuple

from judgement.requests.changes import Change
from judgement.requests.intents import CONCEIVABLE, SURE, Intent, Mood
from judgement.requests.leftovers import has_unknown_frame, has_unknown_place, unfamiliar_words
from judgement.requests.roles import Role, ordinary_words
from judgement.requests.text.clauses import TokenClause
from judgement.requests.text.tokens import Token, TokenShape
from judgement.requests.text.vocabulary import ELSEWHERE, MEMBERSHIPS, THINGS, VERBS, Tag
from shared.text.plain import shorten

LONGEST_EXCERPT = 200
PLAIN = 0.6
"""At these odds a clause is plainly what the classifier takes it for."""


class Firmness(Enum):
    """How firmly a message asks. Each value is the odds of wanting a person at which another clause is a doubt."""

    OUTRIGHT = 0.6
    """It tells the desk what to do: "¿me pueden desbloquear?"."""
    STATED = 0.45
    """It gives the matter and leaves the rest unsaid: "mi cuenta está bloqueada"."""
    HEADING = 0.25
    """Only the subject names it."""


SUSPECT = 0.3
"""The odds that are enough for a clause whose place or whose words already hint at another matter."""
MERE_STORY = 0.85
"""The odds that it takes for a clause which leads up to an outright request, and has no such word."""
_FEW_WORDS = 5
_MOST_UNFAMILIAR = 1
_HINTS = (Tag.IF, Tag.HOW, Tag.WITHDRAWN, Tag.BEFORE, Tag.ALSO, *ELSEWHERE)
_WISHES = (Tag.WANT, Tag.PLEASE, Tag.ALSO, *VERBS)
_ORDERS = ("r", "rle", "rme", "en", "nle", "nme", "ad", "dle", "em")
"""How an infinitive or an order ends, in Spanish and Portuguese."""
_BEFORE_A_THING = (Tag.DET, Tag.NEW, Tag.ALSO, Tag.THEM, Tag.MY, Tag.TO)
_ONE = ("un", "una", "unos", "unas", "otro", "otra", "um", "uma", "an")
STOPS = (Role.HOLD, Role.PAST, Role.QUESTION, Role.ALARM)
_GOES_WITH: dict[Change, set[Role]] = {
    Change.GRANT: {Role.SHUT_OUT, Role.JOINS, Role.LEAVES},
    Change.REMOVE: {Role.LEAVES, Role.JOINS},
    Change.CREATE: {Role.JOINS, Role.LEAVES, Role.SHUT_OUT, Role.RESET},
    Change.DISABLE: {Role.LEAVES, Role.JOINS},
    Change.RESET: {Role.SHUT_OUT, Role.UNLOCK, Role.JOINS},
    Change.UNLOCK: {Role.SHUT_OUT, Role.JOINS},
    Change.OTHER: {Role.SHUT_OUT, Role.LEAVES, Role.JOINS},
}
_MORE_WORK = {each.role for each in Change}
_CHANGES = _MORE_WORK - {Role.WORK}
_BEYOND: dict[Change, set[Tag]] = {
    Change.GRANT: {*ELSEWHERE, Tag.PASSWORD, Tag.DIRECTORY},
    Change.REMOVE: {*ELSEWHERE, Tag.DIRECTORY},
    Change.CREATE: {*ELSEWHERE, *MEMBERSHIPS, Tag.ACCESS, Tag.DIRECTORY},
    Change.DISABLE: {*ELSEWHERE, *MEMBERSHIPS, Tag.DIRECTORY},
    Change.RESET: {*ELSEWHERE, *MEMBERSHIPS},
    Change.UNLOCK: {*ELSEWHERE, *MEMBERSHIPS},
    Change.OTHER: {Tag.HARDWARE},
}


class Doubt(NamedTuple):
    words: str
    role: Role
    is_plain: bool

    @property
    def is_more_work(self) -> bool:
        return self.role in _MORE_WORK

    @property
    def is_a_stop(self) -> bool:
        return self.role in STOPS


def doubts(
    intents: Sequence[Intent], asking: Sequence[Intent], change: Change, firmness: Firmness, *, is_own: bool
) -> Iterator[Doubt]:
    """Either the classifier or the word lists can raise one.

    `is_own` says that `asking` repeat the operator's own symptoms, which may be work that the classifier never saw.
    """
    first = next((at for at, each in enumerate(intents) if each in asking and not each.in_subject), 0)
    for at, intent in enumerate(intents):
        asks, words = intent in asking, shorten(intent.clause.text, LONGEST_EXCERPT)
        if asking and _only_narrows(intent, change):
            continue
        is_a_topic = intent.in_subject and _is_a_topic(intent, firmness)
        harmful = STOPS if is_a_topic or (asks and is_own) else _harmful_roles(intent, change)
        if intent.chance(*harmful) >= _bar(intent, firmness, asks=asks, leads_up=at < first):
            yield _doubt(intent, harmful, firmness)
        elif intent.chance(Role.ALARM) >= SUSPECT:
            yield Doubt(words, Role.ALARM, is_plain=False)
        elif intent.chance(Role.ALARM) >= CONCEIVABLE and _is_new(intent):
            yield _unexplained(intent)
        elif asks and _adds_more(intent.clause, change):
            yield Doubt(words, Role.WORK, is_plain=True)
        elif not asks and (listed := _listed_objection(intent, change)):
            yield Doubt(words, listed, is_plain=False)
        elif asking and not asks and at > first and (turn := _afterthought(intent, change, firmness)):
            yield Doubt(words, turn, is_plain=False)


def leftovers(asking: Sequence[Intent], change: Change) -> Iterator[Doubt]:
    """Some clause of the body must ask in known words, and none may put the change in an unknown place."""
    placed = [each for each in asking if has_unknown_place(each.clause, change)]
    body = [each for each in asking if each.is_sure and not each.in_subject]
    framed = body if all(has_unknown_frame(each.clause) for each in body) else []
    return (_unexplained(each) for each in (*placed, *framed))


def unvouched(intents: Sequence[Intent], change: Change) -> Iterator[Doubt]:
    """Where no approver will read the case, it is not enough that nothing is known to speak against it."""
    for intent in intents:
        if intent.in_subject or _only_narrows(intent, change):
            continue
        is_new = _is_new(intent) if intent.change else bool(unfamiliar_words(intent.clause))
        if is_new or intent.chance(Role.ALARM) >= CONCEIVABLE:
            yield _unexplained(intent)


def _is_new(intent: Intent) -> bool:
    """Whether the classifier has too little to go by for its "harmless" to be believed."""
    return len(unfamiliar_words(intent.clause)) > _MOST_UNFAMILIAR


def _unexplained(intent: Intent) -> Doubt:
    return Doubt(shorten(intent.clause.text, LONGEST_EXCERPT), Role.CONTEXT, is_plain=False)


def _only_narrows(intent: Intent, change: Change) -> bool:
    """A "no" that backs the request: "ya no necesita la carpeta", or "no hace falta otra clave" beside an unlock."""
    clause = intent.clause
    if change is Change.UNLOCK:
        is_declined = intent.mood is Mood.WITHDRAWS and not clause.has(Tag.BUT)
        return is_declined and clause.has(Tag.CHANGE, Tag.RESET, Tag.NEW)
    is_denied = clause.has(Tag.NEEDLESS, Tag.FAULT) and not clause.has(Tag.WITHDRAWN, Tag.BUT, *VERBS)
    return change.takes_away and is_denied and clause.has(*MEMBERSHIPS, Tag.ACCESS)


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
    is_plain = intent.chance(role) >= PLAIN and (role not in _MORE_WORK or intent.clause.has(*_WISHES))
    is_plain = is_plain and not (role in _MORE_WORK and intent.clause.tokens[0].has(Tag.BECAUSE))
    # Other work in the subject may be what the case is really about, and no addition to it.
    is_plain = is_plain and not (intent.in_subject and role in _MORE_WORK and firmness is Firmness.OUTRIGHT)
    return Doubt(shorten(intent.clause.text, LONGEST_EXCERPT), role, is_plain)


def withdraws(intent: Intent, change: Change, *, beside_request: bool) -> bool:
    """Beside a request to take access away, "ya no lo necesito" is the reason for it.

    "Se queda" calls off a leaver, and is mere news beside any other request. In a comment that does not ask again,
    a listed "no" needs no odds from the classifier.
    """
    clause = intent.clause
    if beside_request and _only_narrows(intent, change):
        return False
    has_an_object = clause.has(*THINGS, Tag.READ, Tag.WRITE, Tag.ENTER, Tag.WORK, Tag.CHANGE, Tag.RESET)
    is_a_bare_no = clause.has(Tag.WITHDRAWN) or (clause.has(Tag.DELETE) and not has_an_object)
    if intent.mood is not Mood.WITHDRAWS and (beside_request or not is_a_bare_no):
        return False
    reasons = [each for each in clause.tokens if each.has(Tag.WITHDRAWN, Tag.NEEDLESS)]
    if reasons and all(each.has(Tag.STAYS) for each in reasons):
        return change.takes_away
    if not clause.has(Tag.NEEDLESS) or clause.has(Tag.WITHDRAWN):
        return True
    if beside_request and change.takes_away:
        return False
    names_the_request = not has_an_object or (not beside_request and not clause.has(Tag.READ, Tag.WRITE))
    return names_the_request or intent.chance(Role.HOLD, Role.PAST) >= SUSPECT


def curt_refusals(comment: Sequence[Intent]) -> Iterator[Doubt]:
    """People call a request off in a few words, and in more ways than any list has: "desistimos", "no continúen"."""
    for clause in (each.clause for each in comment):
        words = [each for each in clause.tokens if each.shape is TokenShape.WORD]
        if clause.is_question or not 0 < len(words) <= _FEW_WORDS:
            continue
        if clause.has(*THINGS, Tag.ME, Tag.FAULT, Tag.DEADLINE):
            continue
        may_be_a_signature = clause is not comment[0].clause and all(each.is_capitalised for each in words)
        is_unknown = words[0].is_unlisted and words[0].plain not in ordinary_words() and not may_be_a_signature
        if is_unknown or clause.has(Tag.NOT):
            yield Doubt(clause.text, Role.HOLD, is_plain=False)


def makes_a_group(intent: Intent) -> bool:
    """Whether it asks for a new folder or list, to which nobody can be added yet."""
    clause = intent.clause
    if not clause.has(Tag.RESOURCE) or not clause.has(Tag.CREATE, Tag.NEW):
        return False
    pairs = itertools.pairwise(each for each in clause.tokens if not each.has(Tag.DET))
    names_one = any(one.has(Tag.CREATE, Tag.NEW) and other.has(Tag.RESOURCE) for one, other in pairs)
    asks_for_it = names_one and clause.has(Tag.CREATE, Tag.WORK) and intent.chance(Role.WORK) >= CONCEIVABLE
    return intent.change is Change.OTHER or asks_for_it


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
    if may_be_work and clause.has(Tag.ALSO) and clause.has(*_BEYOND[change], *VERBS, Tag.WANT) and not clause.groups:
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
    for wish, article, thing in zip(clause.tokens, clause.tokens[1:], clause.tokens[2:], strict=False):
        if wish.has(Tag.WANT) and article.plain in _ONE and article.has(Tag.DET) and thing.is_unlisted:
            return Role.WORK
    return None


def _adds_more(clause: TokenClause, change: Change) -> bool:
    """Only what comes after the request adds to it. The "y el pobre…" of a story before it does not."""
    if clause.has(Tag.LIKE) and clause.has(Tag.ACCESS, Tag.RESOURCE):
        return True
    rest = list(
        itertools.dropwhile(lambda each: not each.has(*VERBS, Tag.WANT, Tag.ACCESS, Tag.ACCOUNT), clause.tokens)
    )
    return _adds_a_thing(rest, clause, change) or (clause.has(*VERBS, Tag.WANT) and _adds_a_verb(rest))


def _adds_a_verb(tokens: Sequence[Token]) -> bool:
    """As in "crear su usuario y dejarle un equipo", where no list has the verb. "Para ver y editar" is a reason."""
    is_a_reason = False
    for joint, verb, article in zip(tokens, tokens[1:], tokens[2:], strict=False):
        is_a_reason = joint.has(Tag.FOR) or (is_a_reason and joint.text != ",")
        is_an_order = verb.is_unlisted and verb.plain.endswith(_ORDERS) and article.has(Tag.DET, Tag.THEM)
        is_a_wish = verb.plain == "que" and not article.has(Tag.LINK)
        if joint.has(Tag.AND) and (is_an_order or is_a_wish) and not is_a_reason:
            return True
    return False


def _adds_a_thing(tokens: Sequence[Token], clause: TokenClause, change: Change) -> bool:
    """As in "acceso a la VPN y un portátil"."""
    groups = {token for each in clause.groups for token in each.tokens} if change.is_of_a_group else set()
    for at, joint in enumerate(tokens):
        comes_with_account = change is Change.CREATE and joint.has(Tag.WITH)
        if not (joint.has(Tag.AND) or joint.text == "," or comes_with_account):
            continue
        rest = tokens[at + 1 : at + 5]
        thing = next((each for each in rest if not each.has(*_BEFORE_A_THING)), None)
        if thing is None or thing in groups or (thing.has(Tag.DIRECTORY) and rest[0].has(Tag.MY)):
            continue
        is_one_more = rest[0].plain in _ONE or rest[0].has(Tag.ALSO)
        is_unknown_thing = thing.is_unlisted and thing.text.islower() and is_one_more
        if thing.has(*_BEYOND[change]) or (is_unknown_thing and joint.has(Tag.AND)):
            return True
    return False
