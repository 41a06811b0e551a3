"""What stands where a request would name its person, and is no name that can be read."""

from collections.abc import Collection, Sequence

from judgement.requests.text.clauses import TokenClause
from judgement.requests.text.tokens import Token, TokenShape
from judgement.requests.text.vocabulary import VERBS, Tag

_PUNCTUATION = (",", ":", "(", ")", ".", "/", "-", "&")


def has_unread_object(clause: TokenClause, explained: Collection[Token]) -> bool:
    """As in "agreguen a 48213 al grupo" and "add the accountant to the group", neither of which means the writer.

    `explained` are the tokens that are known to be something else, such as a group or a date.
    """
    tokens = [each for each in clause.tokens if each.text not in _PUNCTUATION]
    for at, token in enumerate(tokens):
        if token in explained:
            continue
        lead = tokens[:at][::-1]
        # Small talk is a name here: "agreguen a todos", "agreguen a Soporte".
        if token.tags <= {Tag.CHAT} and len(lead) > 1 and lead[0].has(Tag.TO) and lead[1].has(Tag.ADD):
            return True
        if token.tags:
            continue
        is_plural = token.text.islower() and token.text.endswith("s")  # "¿Me agregan dos productos a la lista?"
        if (
            (is_plural and bool(lead) and lead[0].has(Tag.ADD))
            or _is_direct_object(lead)
            or (token.shape is not TokenShape.WORD and _leads_to_a_person(lead))
        ):
            return True
    return False


def _is_direct_object(lead: Sequence[Token]) -> bool:
    """`lead` are the tokens before it, nearest first. "Denme" has its person already."""
    verb = next((each for each in lead if not each.has(Tag.DET)), None)
    return verb is not None and verb.has(Tag.ADD, Tag.GIVE, Tag.UNLOCK) and not verb.has(Tag.ME) and not _has_me(lead)


def _has_me(lead: Sequence[Token]) -> bool:
    return any(each.has(Tag.ME, Tag.I) for each in lead)


def _leads_to_a_person(lead: Sequence[Token]) -> bool:
    words = [each for each in lead if each.has(Tag.TO) or not each.has(Tag.DET)]
    if not words or any(each.has(Tag.MY) for each in words[:2]):
        return False
    if words[0].has(Tag.OF):
        return len(words) > 1 and words[1].has(Tag.ACCOUNT, Tag.PASSWORD, Tag.ACCESS, *VERBS)
    return words[0].has(Tag.TO, Tag.FOR, Tag.ACCOUNT, *VERBS)
