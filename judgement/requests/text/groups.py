"""The folders, lists, licences and groups that a text names, in the text's own words."""

from collections.abc import Sequence
from typing import NamedTuple

from judgement.requests.text.tokens import Token, TokenShape, written
from judgement.requests.text.vocabulary import VERBS, Tag

LONGEST_NAME = 6
_HEADS = (Tag.RESOURCE, Tag.LICENCE)
_EXACT = (TokenShape.PATH, TokenShape.ADDRESS, TokenShape.CODE, TokenShape.QUOTED)
_NEVER_A_NAME = (
    *(Tag.DET, Tag.TO, Tag.FOR, Tag.OF, Tag.IN, Tag.WITH, Tag.AND, Tag.OR, Tag.BUT, Tag.BECAUSE, Tag.LINK, Tag.NOT),
    *(Tag.ME, Tag.I, Tag.MY, Tag.THEM, Tag.PLEASE, Tag.WANT, Tag.LIKE, Tag.ALSO, Tag.EXCEPT, Tag.IF, Tag.LATER),
    *(Tag.START, Tag.UNTIL, Tag.AFTER, Tag.READ, Tag.WRITE, Tag.ACCESS, Tag.QUALIFIER, Tag.TODAY, Tag.TOMORROW),
    *(Tag.IGNORED, Tag.NOW, Tag.FAULT, Tag.TEMPORARY, Tag.ACCOUNT, *_HEADS),
)


class Named(NamedTuple):
    words: str
    tokens: tuple[Token, ...]


def named_groups(tokens: Sequence[Token]) -> list[Named]:
    """What follows or precedes a word such as "carpeta", and every path and listed service."""
    found: list[Named] = []
    for at, token in enumerate(tokens):
        if any(token in each.tokens for each in found):
            continue
        if token.has(*_HEADS):
            found += _after_head(tokens, at) or _before_head(tokens, at)
        elif token.shape is TokenShape.PATH:
            name = _name_from(tokens, at)
            found.append(Named(written(name), name))
    taken = {token for each in found for token in each.tokens}
    found += [Named(each.text, (each,)) for each in tokens if each.has(Tag.SERVICE) and each not in taken]
    return sorted(found, key=lambda each: tokens.index(each.tokens[0]))


def _after_head(tokens: Sequence[Token], head: int) -> list[Named]:
    """As in "las carpetas de Compras, Ventas y RRHH". Each name keeps the head, which tells a folder from a list."""
    at = head + 1
    while at < len(tokens) and (tokens[at].has(Tag.QUALIFIER, Tag.DEPARTMENT) or _joins_head(tokens, at)):
        at += 1
    lead, found = list(tokens[head:at]), list[Named]()
    introduced = any(each.has(Tag.OF, Tag.FOR) or each.text == ":" for each in lead)
    while at < len(tokens) and _starts_name(tokens[at], introduced=introduced):
        name = _name_from(tokens, at)
        words = [each for each in lead if each.shape is not TokenShape.MARK]
        found.append(Named(_words(words, name), (*lead, *name)))
        at, introduced = _past_separator(tokens, at + len(name)), False
        if at < len(tokens) and not _goes_on_list(tokens, at, name):
            break
    return found


def _joins_head(tokens: Sequence[Token], at: int) -> bool:
    token = tokens[at]
    if token.has(Tag.FOR):
        is_a_product = at + 1 < len(tokens) and tokens[at + 1].is_capitalised and not _is_full_name(tokens, at + 1)
        return tokens[at - 1].has(Tag.LICENCE) and is_a_product and not _before_head(tokens, at - 1)
    if token.has(Tag.OF):
        return token.plain != "from"
    return token.text == ":" or (token.has(Tag.DET) and tokens[at - 1].has(Tag.OF))


def _starts_name(token: Token, *, introduced: bool) -> bool:
    """After "carpeta de", even a listed word such as "auditoría" is a name."""
    if token.shape in (TokenShape.MARK, TokenShape.FIGURES):
        return False
    if token.is_unlisted or token.has(Tag.SERVICE) or (len(token.text) == 1 and token.is_capitalised):
        return True
    return (introduced or token.text.istitle()) and not token.has(*_NEVER_A_NAME)


def _name_from(tokens: Sequence[Token], start: int) -> tuple[Token, ...]:
    end = start + 1
    while end < min(len(tokens), start + LONGEST_NAME):
        if _extends(tokens[end - 1], tokens[end]):
            end += 1
        elif _is_inner_link(tokens, end):
            end += 2
        else:
            break
    return tuple(tokens[start:end])


def _extends(last: Token, token: Token) -> bool:
    if token.shape is TokenShape.PATH:
        return last.shape is TokenShape.WORD
    if last.shape in (TokenShape.ADDRESS, TokenShape.QUOTED, TokenShape.CODE) or token.shape in (
        TokenShape.MARK,
        TokenShape.ADDRESS,
    ):
        return False
    if token.is_unlisted:
        is_bare_drive = last.shape is TokenShape.PATH and len(last.text) <= 3
        return not token.text.islower() or is_bare_drive or (last.text.islower() and last.shape is TokenShape.WORD)
    is_a_noun = token.has(Tag.ACCOUNT) or not token.has(*_NEVER_A_NAME, *VERBS, Tag.CHAT)  # "Grandes Cuentas".
    return token.text.istitle() and last.is_capitalised and is_a_noun


def _is_inner_link(tokens: Sequence[Token], at: int) -> bool:
    """The "de" of "Control de Calidad" and the "por" of "Cuentas por Pagar", but not that of "Visio de Ana Ruiz"."""
    if (
        at + 1 >= len(tokens)
        or tokens[at - 1].shape is not TokenShape.WORD
        or tokens[at].plain in ("from", "with", "con")
    ):
        return False
    following = tokens[at + 1]
    is_titled = following.text.istitle() and following.has(Tag.READ, Tag.WRITE, Tag.PURPOSE, Tag.WORK, Tag.DIRECTORY)
    is_word = (following.is_unlisted or is_titled) and following.shape is TokenShape.WORD
    same_case = following.is_capitalised == tokens[at - 1].is_capitalised
    return tokens[at].has(Tag.OF, Tag.WITH) and is_word and same_case and not _is_full_name(tokens, at + 1)


def _is_full_name(tokens: Sequence[Token], at: int) -> bool:
    pair = tokens[at : at + 2]
    return len(pair) == 2 and all(each.is_unlisted and each.text.istitle() for each in pair)


def _past_separator(tokens: Sequence[Token], at: int) -> int:
    """Where the next name of a list starts, or the end of `tokens` if no list goes on."""
    start = at
    while at < len(tokens) and (tokens[at].text == "," or tokens[at].has(Tag.AND)):
        at += 1
    if at == start:
        return len(tokens)
    while at < len(tokens) and tokens[at].has(Tag.DET, Tag.OF):
        at += 1
    return at


def _goes_on_list(tokens: Sequence[Token], at: int, previous: Sequence[Token]) -> bool:
    """Whether a name like the previous one stands at `at`, and not the start of another clause."""
    token = tokens[at]
    if token.shape in _EXACT or token.is_capitalised:
        return not token.has(Tag.CHAT, Tag.SERVICE, Tag.HARDWARE)
    after = at + len(_name_from(tokens, at))
    ends = (
        after == len(tokens)
        or tokens[after].shape is TokenShape.MARK
        or tokens[after].has(Tag.AND, Tag.PLEASE, Tag.FOR, Tag.BECAUSE, Tag.BUT, Tag.UNTIL, Tag.START, Tag.CHAT)
    )
    return token.is_unlisted and not previous[0].is_capitalised and ends


def _before_head(tokens: Sequence[Token], head: int) -> list[Named]:
    """As in "the Sales and Finance distribution lists"."""
    end = head
    while end and tokens[end - 1].has(Tag.QUALIFIER, Tag.DIRECTORY):
        end -= 1
    tail, found = tokens[end : head + 1], list[Named]()
    while name := _name_ending_at(tokens, end):
        is_exact = len(name) == 1 and name[0].shape in _EXACT
        words = _unquoted(name) if is_exact else f"{written(name)} {written(tail)}"
        found.insert(0, Named(words, (*name, *tail)))
        end -= len(name)
        listed = end
        while end and (tokens[end - 1].text == "," or tokens[end - 1].has(Tag.AND)):
            end -= 1
        if end == listed or not tokens[head].plain.endswith("s"):
            break
    return found


def _name_ending_at(tokens: Sequence[Token], end: int) -> tuple[Token, ...]:
    start = end
    while start and end - start < LONGEST_NAME and _may_precede_head(tokens, start - 1):
        start -= 1
    return tuple(tokens[start:end])


def _may_precede_head(tokens: Sequence[Token], at: int) -> bool:
    token = tokens[at]
    if token.is_unlisted or token.has(Tag.SERVICE):
        return True
    is_noun = token.has(Tag.PURPOSE, Tag.ROLE, Tag.SYSTEM, Tag.CHAT, Tag.DIRECTORY) and not token.has(*_NEVER_A_NAME)
    is_noun = is_noun or (token.has(Tag.ACCOUNT) and token.text.istitle())
    return is_noun and at > 0 and (token.is_capitalised or tokens[at - 1].has(Tag.DET))


def _words(lead: Sequence[Token], name: Sequence[Token]) -> str:
    if name[0].shape in (TokenShape.PATH, TokenShape.ADDRESS, TokenShape.CODE):
        return written(name)
    return f"{written(lead)} {_unquoted(name)}"


def _unquoted(name: Sequence[Token]) -> str:
    return written(name).strip('"“”«»')
