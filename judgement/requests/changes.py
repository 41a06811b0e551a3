"""The changes to a person's account or groups, and which of them a clause has the words for."""

from collections.abc import Sequence
from enum import Enum
from itertools import dropwhile, pairwise, takewhile

from judgement.requests.roles import Role
from judgement.requests.text.clauses import TokenClause
from judgement.requests.text.tokens import Token, TokenShape, tags_of
from judgement.requests.text.vocabulary import ELSEWHERE, MEMBERSHIPS, THINGS, VERBS, Tag


class Change(Enum):
    CREATE = Role.CREATE
    DISABLE = Role.DISABLE
    RESET = Role.RESET
    UNLOCK = Role.UNLOCK
    REMOVE = Role.REMOVE
    GRANT = Role.GRANT
    OTHER = Role.WORK
    """Work that is no change to a person's account or groups."""

    @property
    def role(self) -> Role:
        return self.value

    @property
    def takes_away(self) -> bool:
        return self in (Change.DISABLE, Change.REMOVE)

    @property
    def is_of_a_group(self) -> bool:
        return self in (Change.GRANT, Change.REMOVE)


_BEFORE_A_NOUN = (Tag.DET, Tag.MY, Tag.THEM, Tag.NEW)
_TAKING = {Tag.TAKE, Tag.DELETE, Tag.DISABLE}
_WANTING = {Tag.WANT, Tag.PLEASE, Tag.GIVE}
_WORDS: dict[Change, list[tuple[set[Tag], set[Tag]]]] = {
    Change.CREATE: [
        ({Tag.CREATE, Tag.NEW, Tag.ADD, *_WANTING}, {Tag.ACCOUNT}),
        ({Tag.CREATE}, {Tag.ROLE, Tag.THEM, Tag.TO}),
        ({Tag.JOINER}, {Tag.JOINER}),
    ],
    Change.DISABLE: [
        ({*_TAKING, Tag.LEAVER}, {Tag.ACCOUNT, Tag.LEAVER}),
        ({Tag.DISABLE}, {Tag.TO, Tag.OF, Tag.THEM, Tag.ROLE, Tag.ACCESS}),
    ],
    Change.RESET: [({Tag.RESET, Tag.FORGOT, Tag.CHANGE, Tag.NEW, Tag.TEMPORARY, Tag.CREATE, Tag.GIVE}, {Tag.PASSWORD})],
    Change.UNLOCK: [
        ({Tag.UNLOCK, Tag.LOCKED}, {Tag.UNLOCK, Tag.ACCOUNT, Tag.PASSWORD, Tag.ME, Tag.I, Tag.LOCKED}),
        ({Tag.DISABLE}, {Tag.MY}),
    ],
    # Something deleted with no "from" and no "access" is the folder or the list itself.
    Change.REMOVE: [
        (_TAKING, {Tag.ACCESS, Tag.OF, Tag.LICENCE, Tag.SERVICE}),
        ({Tag.TAKE, Tag.DISABLE}, {Tag.RESOURCE}),
    ],
    Change.GRANT: [
        ({Tag.ADD, Tag.CREATE, Tag.ACCESS, Tag.LICENCE, *_WANTING}, {Tag.ACCESS, *MEMBERSHIPS}),
        ({Tag.ADD}, {Tag.TO, Tag.IN, Tag.ME}),
        ({Tag.RESOURCE}, {Tag.READ, Tag.WRITE}),
    ],
}
"""For each change, the ways to word it: one of the first meanings together with one of the second."""


def has_words_for(change: Change, tokens: Sequence[Token]) -> bool:
    tags = tags_of(tokens)
    is_opposite = bool(tags & _TAKING) and change in (Change.GRANT, Change.CREATE)
    if _wants_something_else(tokens, change):
        tags -= {Tag.WANT, Tag.PLEASE}
    return not is_opposite and any(tags & verbs and tags & things for verbs, things in _WORDS[change])


def _wants_something_else(tokens: Sequence[Token], change: Change) -> bool:
    """As "necesito reactivar la cuenta" and "hay que hacer algo con su cuenta" do, unlike "necesito una cuenta"."""
    wish = list(dropwhile(lambda each: not each.has(Tag.WANT, Tag.PLEASE), tokens))
    between = list(takewhile(lambda each: not each.has(*THINGS), wish))
    unknown = sum(each.is_unlisted and each.text.islower() for each in between)
    is_vague = unknown >= (1 if change is Change.CREATE else 3)
    return is_vague or any(each.has(Tag.WORK) for each in between)


def is_elsewhere(change: Change, clause: TokenClause, borrowed: Sequence[Token]) -> bool:
    """Whether the clause's object is not the directory's: a phone, another system's login, a port."""
    tokens = [each for each in clause.tokens if each.has(Tag.TO) or not each.has(*_BEFORE_A_NOUN)]
    if change.is_of_a_group:
        return _gives_no_group(tokens, clause)
    if (
        borrowed
        and not any(each.has(Tag.ACCOUNT, Tag.PASSWORD) for each in borrowed)
        and not any(map(_is_a_name, tokens[1:]))
    ):
        return any(each.has(*MEMBERSHIPS, Tag.SYSTEM) for each in borrowed)  # "Ya no usa la VPN. Dénsela de baja".
    return _has_another_object(clause) or _is_another_login(tokens, change)


def _gives_no_group(tokens: Sequence[Token], clause: TokenClause) -> bool:
    start = next((at for at, each in enumerate(tokens) if each.has(*VERBS, Tag.WANT, Tag.ACCESS)), 0)
    things = (*MEMBERSHIPS, *ELSEWHERE, Tag.NETWORK, Tag.PASSWORD, Tag.HELP)
    first = next((each for each in tokens[start + 1 :] if each.has(*things)), None)
    if first is not None and first.has(Tag.HELP):
        return tokens[start].has(Tag.WANT) and not clause.has(*VERBS, Tag.ACCESS)  # "Necesita ayuda con la VPN".
    wish = list(dropwhile(lambda each: not each.has(Tag.ADD), tokens))
    if len(wish) > 1 and wish[1].has(Tag.RESOURCE) and not clause.has(Tag.ME, Tag.THEM):
        return True  # It is the folder that is added, as to a backup.
    is_somebodys_mail = clause.has(Tag.MAIL) and not clause.has(*MEMBERSHIPS) and any(map(_is_a_name, tokens))
    is_an_address = clause.has(Tag.NETWORK) and not clause.has(Tag.RESOURCE)
    is_to_be_made = clause.has(Tag.NEW) and clause.has(Tag.RESOURCE) and not clause.has(Tag.ACCESS, Tag.ENTER, *VERBS)
    return is_somebodys_mail or is_an_address or is_to_be_made or (first is not None and not first.has(*MEMBERSHIPS))


def _has_another_object(clause: TokenClause) -> bool:
    """As in "desactivar las macros de Luis", where the verb is the directory's and its object is not."""
    verbs = (Tag.CREATE, Tag.DISABLE, Tag.DELETE, Tag.UNLOCK, Tag.RESET)
    at = next((at for at, each in enumerate(clause.tokens) if each.has(*verbs)), len(clause.tokens))
    rest = clause.tokens[at + 1 :]
    noun = next((each for each in rest if not each.has(*_BEFORE_A_NOUN, Tag.OF, Tag.IN)), None)
    if noun is None or noun.has(Tag.ACCOUNT, Tag.PASSWORD, Tag.DIRECTORY, Tag.ROLE):
        return False
    if noun.is_unlisted and any(each.has(Tag.ACCOUNT, Tag.PASSWORD) for each in rest[rest.index(noun) + 1 :][:1]):
        return False  # An adjective: "el respectivo usuario".
    has_an_article = rest[0].has(Tag.DET, Tag.MY, Tag.THEM) and not rest[0].has(Tag.TO)
    is_unknown = has_an_article and noun.is_unlisted and noun.shape is TokenShape.WORD and noun.text.islower()
    is_a_thing = noun.has(*ELSEWHERE, *MEMBERSHIPS, Tag.PURPOSE) or (has_an_article and noun.has(Tag.CHAT))
    return is_a_thing or (is_unknown and noun.plain not in clause.language.weekdays)


def _is_another_login(tokens: Sequence[Token], change: Change) -> bool:
    """As in "la clave del banco", "my SAP account" and "se bloqueó el celular"."""
    logins = [at for at, each in enumerate(tokens) if each.has(Tag.ACCOUNT, Tag.PASSWORD)]
    if not logins:
        return any(each.has(Tag.SYSTEM) for each in tokens) or (
            change is Change.UNLOCK
            and any(one.has(Tag.LOCKED) and other.has(Tag.HARDWARE) for one, other in pairwise(tokens))
        )
    others = (Tag.SYSTEM, *MEMBERSHIPS)
    for at in logins:
        after = [each for each in tokens[at + 1 : at + 5] if not each.has(Tag.LOCKED, Tag.LINK)]
        owner = after[1] if len(after) > 1 and after[0].has(Tag.OF, Tag.IN, Tag.FOR) else next(iter(after), None)
        if any(each.has(*others) for each in tokens[max(0, at - 1) : at]):
            return True
        if owner and not owner.has(Tag.DIRECTORY) and owner.has(*others, Tag.HARDWARE):
            return True
        if len(after) > 2 and after[1].has(Tag.DIRECTORY) and after[1].is_capitalised and _is_a_name(after[2]):
            return True  # A product that only begins like the directory's: "Office Banking".
    return False


def _is_a_name(token: Token) -> bool:
    return token.is_unlisted and (token.text.istitle() or token.plain.endswith("'s"))
