"""Remarks that amend a request by their grammar alone, so that their other words need not be known."""

import itertools
from collections.abc import Sequence

from judgement.requests.text.tokens import Token, TokenShape, tags_of
from judgement.requests.text.vocabulary import MEMBERSHIPS, Tag

_LEADS_IN = (Tag.TURN, Tag.AND, Tag.BUT, Tag.ONLY)
_NEAR = 5
"""How many words at the start of a remark say what it is about."""


def sets_a_condition(tokens: Sequence[Token]) -> bool:
    """As "si el comité lo aprueba" does. "Si necesitan algo" and "si hay dudas" are only polite."""
    for phrase in _phrases(tokens):
        words = _past(phrase, *_LEADS_IN, unless=Tag.IF)
        is_an_if = bool(words) and words[0].has(Tag.IF) and words[0].text.lower() != "sí"
        if is_an_if and tags_of(words[:_NEAR]).isdisjoint({Tag.WANT, Tag.PLEASE, Tag.QUERY}):
            return True
    return False


def says_which_one(words: Sequence[Token]) -> bool:
    """As "es la del reloj" and "es con la que marco" do. Nobody needs to explain that of the directory's own."""
    words = _past(words, Tag.LINK, Tag.TURN, Tag.WITH, unless=Tag.DET)
    if len(words) < 3 or not words[0].has(Tag.DET):
        return False
    singles_one_out = words[1].has(Tag.OF) or words[1].plain in ("que", "one")
    return singles_one_out and tags_of(words[:_NEAR]).isdisjoint({Tag.DIRECTORY, Tag.QUALIFIER, *MEMBERSHIPS})


def denies_a_value(tokens: Sequence[Token]) -> bool:
    """As "Mateo no, Matías", "no es Compras" and "hoy no" do, and unlike "Mateo no tiene"."""
    for phrase in _phrases(tokens):
        rest = [each for each in phrase if not each.has(Tag.NOT, Tag.LINK, Tag.TO, Tag.DET, Tag.OF, *_LEADS_IN)]
        if rest and all(map(_is_a_value, rest)) and any(each.tags == {Tag.NOT} for each in phrase):
            return True
    return False


def describes_other_rights(words: Sequence[Token]) -> bool:
    """As "con los mismos permisos que Eva" does. A runbook knows only reading and writing."""
    tags = tags_of(words)
    opens_with_them = bool(words) and words[0].has(Tag.WITH, Tag.LIKE)
    return opens_with_them and Tag.ACCESS in tags and tags.isdisjoint({Tag.READ, Tag.WRITE})


def leaves_a_task(words: Sequence[Token]) -> bool:
    """As "a Jorge hay que bajarlo" does, whatever the verb."""
    return any(each.has(Tag.DUTY) for each in words)


def may_limit_it(words: Sequence[Token]) -> bool:
    """Second thoughts open with "bueno", "solo" or "que no vea", or turn on a "pero". So does some small talk."""
    openers = (Tag.TURN, Tag.INSTEAD, Tag.ONLY, Tag.EXCEPT, Tag.START, Tag.UNTIL, Tag.AFTER, Tag.LASTING, Tag.LATER)
    opens_so = any(each.has(*openers) or each.text in ("Que", "Y") for each in words[:1])
    return opens_so or any(each.has(Tag.BUT) for each in words)


def _is_a_value(token: Token) -> bool:
    return token.has(Tag.TODAY, Tag.NOW, Tag.TOMORROW) or (token.is_unlisted and token.text.istitle())


def _phrases(tokens: Sequence[Token]) -> list[list[Token]]:
    """The words between one mark and the next."""
    runs = itertools.groupby(tokens, key=lambda each: each.shape is TokenShape.MARK)
    return [list(run) for is_a_mark, run in runs if not is_a_mark]


def _past(words: Sequence[Token], *tags: Tag, unless: Tag) -> list[Token]:
    return list(itertools.dropwhile(lambda each: each.has(*tags) and not each.has(unless), words))
