"""Other work that is tacked on to the clause that asks."""

import itertools
from collections.abc import Sequence

from judgement.requests.changes import Change
from judgement.requests.text.clauses import TokenClause
from judgement.requests.text.tokens import Token
from judgement.requests.text.vocabulary import ELSEWHERE, MEMBERSHIPS, VERBS, Tag

_ORDERS = ("r", "rle", "rme", "en", "nle", "nme", "ad", "dle", "em")
"""How an infinitive or an order ends, in Spanish and Portuguese."""
_BEFORE_A_THING = (Tag.DET, Tag.NEW, Tag.ALSO, Tag.THEM, Tag.MY, Tag.TO)
_ONE = ("un", "una", "unos", "unas", "otro", "otra", "um", "uma", "an")
BEYOND: dict[Change, set[Tag]] = {
    Change.GRANT: {*ELSEWHERE, Tag.PASSWORD, Tag.DIRECTORY},
    Change.REMOVE: {*ELSEWHERE, Tag.DIRECTORY},
    Change.CREATE: {*ELSEWHERE, *MEMBERSHIPS, Tag.ACCESS, Tag.DIRECTORY},
    Change.DISABLE: {*ELSEWHERE, *MEMBERSHIPS, Tag.DIRECTORY},
    Change.RESET: {*ELSEWHERE, *MEMBERSHIPS},
    Change.UNLOCK: {*ELSEWHERE, *MEMBERSHIPS},
    Change.OTHER: {Tag.HARDWARE},
}


def adds_more(clause: TokenClause, change: Change) -> bool:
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
        if thing.has(*BEYOND[change]) or (is_unknown_thing and joint.has(Tag.AND)):
            return True
    return False


def wants_one_more_thing(clause: TokenClause) -> bool:
    """As "necesita una silla" does, where no list has the thing."""
    threes = zip(clause.tokens, clause.tokens[1:], clause.tokens[2:], strict=False)
    return any(
        wish.has(Tag.WANT) and article.plain in _ONE and article.has(Tag.DET) and thing.is_unlisted
        for wish, article, thing in threes
    )
