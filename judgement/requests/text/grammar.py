"""The grammar that keeps a clause from being a request, however much its words are those of one."""

from collections.abc import Sequence
from itertools import takewhile

from judgement.requests.text.clauses import TokenClause
from judgement.requests.text.tokens import Token
from judgement.requests.text.vocabulary import THINGS, VERBS, Tag

_STATES = (Tag.LOCKED, Tag.FORGOT)


def is_hedged(clause: TokenClause) -> bool:
    """Whether it is quoted, conditional, denied or past."""
    if clause.has(Tag.IF) or any(each.is_quoted and each.has(*VERBS, Tag.WANT, Tag.FORGOT) for each in clause.tokens):
        return True
    if clause.has(*_STATES) and is_denied(list(takewhile(lambda each: not each.has(*_STATES), clause.tokens))):
        return True
    verb, before = main_verb(clause)
    if clause.has(Tag.WANT, Tag.PLEASE):
        return is_denied(before)
    is_yet_to_come = clause.tokens[0].has(Tag.LATER)
    if clause.has(*_STATES):
        return is_yet_to_come
    if verb is None:
        words = (each.text for each in clause.tokens if each.text.islower())
        return is_yet_to_come or any(map(clause.language.is_past_tense, words))
    is_a_purpose = len(before) > 1 and before[-1].has(Tag.FOR)  # "El enlace para restablecer la clave".
    return is_denied(before) or is_a_purpose or verb.has(Tag.DONE)


def recalls(clause: TokenClause, verb: Token | None) -> bool:
    """Whether words such as "gracias por" or "iba a pedir" come before what it speaks of."""
    lead = takewhile(lambda each: each is not verb and not each.has(*THINGS), clause.tokens)
    return any(each.has(Tag.DONE) and not each.has(*VERBS) for each in lead)


def main_verb(clause: TokenClause) -> tuple[Token | None, list[Token]]:
    """The first verb of a change, or else of other work, and the tokens before it."""
    verbs = [each for each in clause.tokens if each.has(*VERBS)]
    story = (Tag.WORK,) if clause.has(Tag.PASSWORD) else (Tag.WORK, Tag.CHANGE)
    if any(not each.has(*story) for each in verbs) or clause.has(Tag.ACCESS, Tag.LICENCE):
        verbs = [each for each in verbs if not each.has(*story)]
    verb = next(iter(verbs), None)
    return verb, clause.tokens[: clause.tokens.index(verb)] if verb else []


def is_denied(before: Sequence[Token]) -> bool:
    nearest = takewhile(lambda each: each.text != ",", reversed(before[-3:]))
    return any(each.has(Tag.NOT) and not each.has(Tag.FAULT) for each in nearest)
