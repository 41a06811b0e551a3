"""The ways in which a request is called off in so many words."""

from collections.abc import Iterator, Sequence

from judgement.mail.messages import Aside
from judgement.requests.changes import Change
from judgement.requests.doubts.doubt import SUSPECT, Doubt
from judgement.requests.intents import Intent, Mood
from judgement.requests.roles import Role, ordinary_words
from judgement.requests.text.tokens import TokenShape
from judgement.requests.text.vocabulary import MEMBERSHIPS, THINGS, VERBS, Tag

_FEW_WORDS = 5


def taking_back(intents: Sequence[Intent], change: Change, *, beside_request: bool) -> list[Intent]:
    return [each for each in intents if _withdraws(each, change, beside_request=beside_request)]


def _withdraws(intent: Intent, change: Change, *, beside_request: bool) -> bool:
    """Beside a request to take access away, "ya no lo necesito" is the reason for it.

    "Se queda" calls off a leaver, and is mere news beside any other request. In a comment that does not ask again,
    a listed "no" needs no odds from the classifier.
    """
    clause = intent.clause
    if beside_request and only_narrows(intent, change):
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


def only_narrows(intent: Intent, change: Change) -> bool:
    """A "no" that backs the request: "ya no necesita la carpeta", or "no hace falta otra clave" beside an unlock."""
    clause = intent.clause
    if change is Change.UNLOCK:
        is_declined = intent.mood is Mood.WITHDRAWS and not clause.has(Tag.BUT)
        return is_declined and clause.has(Tag.CHANGE, Tag.RESET, Tag.NEW)
    is_denied = clause.has(Tag.NEEDLESS, Tag.FAULT) and not clause.has(Tag.WITHDRAWN, Tag.BUT, *VERBS)
    return change.takes_away and is_denied and clause.has(*MEMBERSHIPS, Tag.ACCESS)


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


def refuses_from_aside(intent: Intent, aside: Aside) -> bool:
    """A signature or a quoted mail is full of idle "no"s, so there it takes a listed word of withdrawal."""
    clause = intent.clause
    says_no = intent.mood is Mood.WITHDRAWS or clause.has(Tag.WITHDRAWN)
    if not says_no or clause.has(Tag.IF, Tag.NOTICE):
        return False
    return aside.kind in ("other", "staff", "faint") or clause.has(Tag.WITHDRAWN, Tag.NEEDLESS)
