"""What a message wants beyond its runbook, and what in it speaks against running the runbook at all."""

import itertools
from collections.abc import Sequence

from judgement.requests.changes import Change
from judgement.requests.intents import Intent, Mood
from judgement.requests.message import ReadMessage
from judgement.requests.text.clauses import TokenClause
from judgement.requests.text.vocabulary import VERBS, Tag
from shared.text.plain import shorten

LONGEST_EXCERPT = 200
_MEMBERSHIPS = (Tag.RESOURCE, Tag.LICENCE, Tag.SERVICE)
_ELSEWHERE = (Tag.HARDWARE, Tag.SYSTEM)
_BEYOND: dict[Change, tuple[Tag, ...]] = {
    Change.GRANT: (*_ELSEWHERE, Tag.PASSWORD, Tag.DIRECTORY),
    Change.REMOVE: (*_ELSEWHERE, Tag.DIRECTORY),
    Change.CREATE: (*_ELSEWHERE, *_MEMBERSHIPS, Tag.ACCESS, Tag.DIRECTORY),
    Change.DISABLE: (*_ELSEWHERE, *_MEMBERSHIPS, Tag.DIRECTORY),
    Change.RESET: (*_ELSEWHERE, *_MEMBERSHIPS),
    Change.UNLOCK: (*_ELSEWHERE, *_MEMBERSHIPS),
}


def beyond(message: ReadMessage, asking: Sequence[Intent], change: Change) -> str:
    """The first clause that wants something which the runbook does not do, or ""."""
    for intent in message.intents:
        adds = _adds_a_thing(intent.clause, change) if intent in asking else _wants_other_work(intent, change)
        if adds:
            return shorten(intent.clause.text, LONGEST_EXCERPT)
    return ""


def objection(message: ReadMessage, asking: Sequence[Intent], change: Change) -> str | None:
    """Why the message is no request for `change` after all."""
    others = [each for each in message.intents if each not in asking]
    is_outright = message.is_form or any(each.mood is Mood.ASKS for each in asking)
    is_only_news = change is Change.DISABLE and not message.is_form and all(map(_tells_of_a_leaver, asking))
    for intent in others:
        clause = intent.clause
        if is_only_news and intent.mood is Mood.ASKS and _wants_other_work(intent, change):
            return f'somebody leaves, but "{clause.text}" asks for something else'
        if change is Change.GRANT and _is_a_broken_access(intent):
            return f'"{clause.text}" reports a fault'
        if change is Change.GRANT and intent.change is Change.OTHER and _makes_a_resource(clause):
            return f'"{clause.text}" asks for something that does not exist yet'
        if change in (Change.UNLOCK, Change.RESET) and _is_about_another_login(intent):
            return f'"{clause.text}" may be about another system'
        if change is Change.CREATE and _enters_another_system(clause) and not _tells_of_a_joiner(message):
            return f'"{clause.text}" may be about another system'
        if change is Change.RESET and clause.has(Tag.HOW) and all(each.clause.has(Tag.CHANGE) for each in asking):
            return f'"{clause.text}" asks how to change it'
        if not is_outright and _says_something_else(intent):
            return f'the case names the matter, but "{clause.text}" asks for nothing of the kind'
    return None


def withdraws(intent: Intent, change: Change, *, beside_request: bool) -> bool:
    """Beside a request to take access away, "ya no lo necesito" is the reason for it.

    "Se queda" calls off a leaver, and is mere news beside any other request.
    """
    clause = intent.clause
    if intent.mood is not Mood.WITHDRAWS:
        return False
    reasons = [each for each in clause.tokens if each.has(Tag.WITHDRAWN, Tag.NEEDLESS)]
    if reasons and all(each.has(Tag.STAYS) for each in reasons):
        return change.takes_away
    if clause.has(Tag.NEEDLESS) and not clause.has(Tag.WITHDRAWN):
        return not (beside_request and change.takes_away) and not clause.has(Tag.READ, Tag.WRITE)
    return True


def _adds_a_thing(clause: TokenClause, change: Change) -> bool:
    """As in "acceso a la VPN y un portátil"."""
    tokens = [each for each in clause.tokens if not each.has(Tag.DET, Tag.NEW, Tag.ALSO, Tag.THEM, Tag.MY)]
    if clause.has(Tag.LIKE) and clause.has(Tag.ACCESS, Tag.RESOURCE):
        return True
    for one, other in itertools.pairwise(tokens):
        comes_with_account = change is Change.CREATE and one.plain in ("con", "with", "com")
        is_joined = one.has(Tag.AND) or one.text == "," or comes_with_account
        is_unknown_thing = other.is_unlisted and other.text.islower() and _has_an_article(clause, other.text)
        if is_joined and (other.has(*_BEYOND.get(change, ())) or (is_unknown_thing and one.has(Tag.AND))):
            is_a_group = any(other in group.tokens for group in clause.groups)
            return not (is_a_group and change in (Change.GRANT, Change.REMOVE))
    return False


def _has_an_article(clause: TokenClause, word: str) -> bool:
    pairs = zip(clause.tokens, clause.tokens[1:], strict=False)
    return any(one.has(Tag.DET) and not one.has(Tag.TO) and other.text == word for one, other in pairs)


def _wants_other_work(intent: Intent, change: Change) -> bool:
    clause = intent.clause
    has_content = any(each.is_unlisted and each.text.islower() for each in clause.tokens)
    has_a_thing = clause.has(*_MEMBERSHIPS, *_ELSEWHERE, Tag.DIRECTORY, Tag.ACCOUNT, Tag.PASSWORD)
    match intent.mood:
        case Mood.ASKS if intent.change is Change.OTHER:
            if _is_own_doing(clause) or (change is Change.RESET and _wants_a_new_one(clause)):
                return False
            # A subject such as "Baja por jubilación" names the request and its reason.
            names_the_request = intent.in_subject and not clause.has(Tag.WORK)
            return has_a_thing or (any(each.is_unlisted for each in clause.tokens) and not names_the_request)
        case Mood.ASKS if intent.in_subject and intent.change is Change.GRANT:
            return bool(clause.groups)  # "Solicitud de acceso" heads all kinds of requests.
        case Mood.ASKS:
            is_implied = change is Change.CREATE and intent.change is Change.RESET
            return (intent.change is not change and not is_implied) or bool(clause.groups)
        case Mood.MENTIONS:
            return change is Change.CREATE and bool(clause.groups)
        case Mood.WONDERS:
            return intent.change is not None and has_a_thing and intent.change is not change
        case Mood.REPORTS_FAULT:
            return (clause.has(*_ELSEWHERE) and not clause.has(Tag.ENTER)) or (clause.has(Tag.ALSO) and has_a_thing)
        case Mood.REMARKS:
            wants_something = has_a_thing or (has_content and clause.has(Tag.PLEASE, Tag.WANT))
            return wants_something and clause.has(Tag.ALSO) and not clause.groups
    return False


def _tells_of_a_leaver(intent: Intent) -> bool:
    """As "Carla ya no trabaja aquí" does. A subject such as "Offboarding" asks for the whole of it."""
    return not intent.in_subject and not intent.clause.has(*VERBS, Tag.WANT, Tag.PLEASE)


def _tells_of_a_joiner(message: ReadMessage) -> bool:
    clauses = [each.clause for each in message.intents]
    is_new = any(each.has(Tag.NEW) and each.has(Tag.ROLE, Tag.ACCOUNT) for each in clauses)
    return message.is_form or is_new or any(each.has(Tag.JOINER, Tag.JOINS) for each in clauses)


def _enters_another_system(clause: TokenClause) -> bool:
    """As in "in order to log into Navision"."""
    words = [each for each in clause.tokens if not each.has(Tag.TO, Tag.IN, Tag.DET)]
    entered = (other for one, other in itertools.pairwise(words) if one.has(Tag.ENTER))
    return any(each.has(Tag.SYSTEM) or (each.is_unlisted and not each.text.islower()) for each in entered)


def _is_own_doing(clause: TokenClause) -> bool:
    """As in "estoy migrando los informes", which asks nobody to."""
    pairs = itertools.pairwise(clause.tokens)
    is_under_way = any(one.has(Tag.I) and other.plain.endswith(("ndo", "ing")) for one, other in pairs)
    return is_under_way and not clause.has(Tag.WANT, Tag.PLEASE, Tag.FAULT)


def _wants_a_new_one(clause: TokenClause) -> bool:
    nouns = [each for each in clause.tokens if each.is_unlisted and each.plain != "one"]
    return clause.has(Tag.NEW) and not nouns and not clause.has(*_MEMBERSHIPS, *_ELSEWHERE, Tag.DIRECTORY, Tag.ACCOUNT)


def _is_a_broken_access(intent: Intent) -> bool:
    """ "No puedo abrirla" may be why they ask. "Ya la usaba" and "está caída" are not."""
    clause = intent.clause
    if intent.mood is not Mood.REPORTS_FAULT:
        return False
    merely_lacks = clause.has(Tag.ENTER, Tag.ACCESS) or any(
        "acces" in each.plain or "acess" in each.plain for each in clause.tokens
    )
    return clause.has(Tag.BEFORE) or (clause.has(*_MEMBERSHIPS) and not merely_lacks and not clause.has(Tag.I, Tag.ME))


def _makes_a_resource(clause: TokenClause) -> bool:
    return clause.has(Tag.CREATE, Tag.NEW) and clause.has(Tag.RESOURCE)


def _is_about_another_login(intent: Intent) -> bool:
    clause = intent.clause
    is_a_login = clause.has(Tag.PASSWORD, Tag.LOCKED, Tag.ENTER, Tag.ACCOUNT, Tag.UNLOCK) or len(clause.tokens) <= 3
    return is_a_login and clause.has(Tag.SYSTEM, Tag.SERVICE) and not clause.has(Tag.DIRECTORY, Tag.ALSO)


def _says_something_else(intent: Intent) -> bool:
    if intent.mood in (Mood.REPORTS_FAULT, Mood.WONDERS):
        return True
    if intent.mood in (Mood.ASKS, Mood.RECALLS):
        return intent.change is not None
    return sum(each.is_unlisted and each.text.islower() for each in intent.clause.tokens) > 3
