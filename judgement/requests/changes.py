"""Which change to a person's account or groups a clause speaks of, going by its verb and the verb's object."""

import itertools
from collections.abc import Sequence
from enum import Enum, auto

from judgement.requests.text.clauses import TokenClause
from judgement.requests.text.tokens import Token, TokenShape
from judgement.requests.text.vocabulary import VERBS, Tag, Tags


class Change(Enum):
    """In the order in which one includes the next: a joiner also gets access, and a leaver also loses it."""

    CREATE = auto()
    DISABLE = auto()
    RESET = auto()
    UNLOCK = auto()
    REMOVE = auto()
    GRANT = auto()
    OTHER = auto()
    """Work that is no change to a person's account or groups."""

    @property
    def takes_away(self) -> bool:
        return self in (Change.DISABLE, Change.REMOVE)


_MEMBERSHIPS = frozenset({Tag.RESOURCE, Tag.LICENCE, Tag.SERVICE})
_ELSEWHERE = frozenset({Tag.SYSTEM, Tag.HARDWARE})
THINGS = _MEMBERSHIPS | _ELSEWHERE | {Tag.ACCESS, Tag.ACCOUNT, Tag.PASSWORD}
_INDEFINITE = ("un", "una", "um", "uma", "a", "an")
_POSSESSIVE = ("su", "sus", "seu", "sua", "his", "their")


def change_of(clause: TokenClause, inherited: Tags) -> Change | None:
    """`inherited` are the things of an earlier clause, which stand in for a missing object."""
    tokens = _without_purpose(clause.tokens)
    tags = frozenset(tag for each in tokens for tag in each.tags) | inherited
    things = [each for each in tokens if each.tags & THINGS]
    first = things[0].tags if things else inherited
    for decide in (_of_a_login, _of_taking, _of_making, _of_giving):
        if change := decide(tags, first, tokens):
            return change
    wants_something = Tag.WANT in tags and (things or _wants_a_noun(tokens))
    return Change.OTHER if tags & VERBS or wants_something else None


def _without_purpose(tokens: Sequence[Token]) -> Sequence[Token]:
    """In "acceso a la carpeta para revisar facturas", nobody is asked to review anything."""
    for at, token in enumerate(tokens[:-1]):
        has_object = any(each.tags & THINGS for each in tokens[:at])
        if has_object and token.has(Tag.FOR, Tag.TO) and tokens[at + 1].has(*VERBS, Tag.ENTER):
            is_permission = tokens[at - 1].has(Tag.ACCESS) and tokens[at + 1].has(Tag.ENTER)
            if not is_permission and not (token.has(Tag.TO) and tokens[at - 1].has(Tag.ACCOUNT)):
                return tokens[:at]
    return tokens


def _wants_a_noun(tokens: Sequence[Token]) -> bool:
    """As in "necesito una silla", and unlike "lo necesito para el cierre"."""
    triples = zip(tokens, tokens[1:], tokens[2:], strict=False)
    return any(verb.has(Tag.WANT) and det.has(Tag.DET) and noun.is_unlisted for verb, det, noun in triples)


def _of_a_login(tags: Tags, first: Tags, tokens: Sequence[Token]) -> Change | None:
    is_elsewhere = bool(tags & (_ELSEWHERE | _MEMBERSHIPS))
    resets = bool(tags & {Tag.RESET, Tag.FORGOT, Tag.CHANGE, Tag.NEW}) and Tag.PASSWORD in tags
    has_another_matter = bool(tags & {Tag.CREATE, Tag.JOINER, Tag.LOCKED})
    if resets and (Tag.PASSWORD in first or not has_another_matter):
        return Change.OTHER if is_elsewhere else Change.RESET
    if not tags & {Tag.UNLOCK, Tag.LOCKED}:
        return None
    is_locked_out = any(each.plain in ("locked out", "lockout") for each in tokens)
    is_a_login = is_locked_out or bool(tags & {Tag.ACCOUNT, Tag.PASSWORD, Tag.ME, Tag.I, Tag.UNLOCK})
    is_elsewhere = is_elsewhere or (Tag.ACCOUNT not in tags and _unlocks_a_thing(tokens))
    return Change.UNLOCK if is_a_login and not is_elsewhere else Change.OTHER


def _unlocks_a_thing(tokens: Sequence[Token]) -> bool:
    """As in "unlock the document"."""
    triples = zip(tokens, tokens[1:], tokens[2:], strict=False)
    return any(
        verb.has(Tag.UNLOCK) and article.tags == {Tag.DET} and _is_a_common_noun(noun)
        for verb, article, noun in triples
    )


def _of_taking(tags: Tags, first: Tags, tokens: Sequence[Token]) -> Change | None:
    if not tags & {Tag.TAKE, Tag.DELETE, Tag.DISABLE}:
        return Change.DISABLE if Tag.LEAVER in tags and not tags & (VERBS | _MEMBERSHIPS | _ELSEWHERE) else None
    if first & _ELSEWHERE:
        return Change.OTHER
    if tags & _MEMBERSHIPS:
        is_membership = tags & {Tag.ACCESS, Tag.LICENCE, Tag.SERVICE} or _leaves_a_group(tokens)
        is_taken = Tag.TAKE in tags and any(each.has(Tag.ME, Tag.THEM) for each in tokens)
        return Change.REMOVE if is_membership or is_taken else Change.OTHER
    if tags & _ELSEWHERE:
        return Change.REMOVE if Tag.ACCESS in first else Change.OTHER
    if Tag.ACCESS in first:
        return Change.REMOVE
    if Tag.TAKE in tags and _leaves_a_group(tokens) and _names_somebody(tokens):
        return Change.REMOVE
    if _has_another_object(tokens):
        return Change.OTHER
    is_a_person = Tag.DISABLE in tags and (Tag.ROLE in tags or _has_a_person_as_object(tokens))
    return Change.DISABLE if Tag.ACCOUNT in tags or Tag.LEAVER in tags or is_a_person else Change.OTHER


def _leaves_a_group(tokens: Sequence[Token]) -> bool:
    """Whether somebody is taken "from" something, where "eliminación de la carpeta" would delete the thing itself."""
    verb = next((at for at, each in enumerate(tokens) if each.has(Tag.TAKE, Tag.DELETE, Tag.DISABLE)), None)
    if verb is None:
        return False
    is_a_noun = tokens[verb].plain.endswith(("ion", "ao", "al", "ento")) or tokens[verb].plain == "baja"
    for at, token in enumerate(tokens[verb + 1 :], start=verb + 1):
        if token.tags & (_MEMBERSHIPS | _ELSEWHERE):
            return False
        if token.has(Tag.OF) and not (is_a_noun and at == verb + 1):
            return True
    return tokens[verb].plain.endswith(" de") and tokens[verb].has(Tag.TAKE)


def _has_a_person_as_object(tokens: Sequence[Token]) -> bool:
    """As in "dar de baja a Mario Paz", and unlike "desactivar las macros"."""
    verb = next((at for at, each in enumerate(tokens) if each.has(Tag.DISABLE, Tag.CREATE)), None)
    if verb is None:
        return False
    rest = [each for each in tokens[verb + 1 :] if not each.has(Tag.OF, Tag.PLEASE) and each.text != ":"]
    if len(rest) > 1 and rest[0].has(Tag.TO):
        return rest[1].is_unlisted or rest[1].has(Tag.MY)
    is_full_name = len(rest) > 1 and all(each.is_unlisted and each.text.istitle() for each in rest[:2])
    is_account = bool(rest) and rest[0].shape in (TokenShape.CODE, TokenShape.ADDRESS) and rest[0].text.islower()
    return is_full_name or is_account or any(each.has(Tag.THEM) and each.plain not in _POSSESSIVE for each in tokens)


def _of_making(tags: Tags, first: Tags, tokens: Sequence[Token]) -> Change | None:
    is_new = any(
        (one.has(Tag.NEW) and other.has(Tag.ACCOUNT)) or (one.has(Tag.ACCOUNT) and other.has(Tag.NEW))
        for one, other in itertools.pairwise(tokens)
    )
    if Tag.CREATE not in tags:
        only_an_account = not tags & (THINGS - {Tag.ACCOUNT}) and not tags & (VERBS - {Tag.ADD, Tag.GIVE})
        wants_one = _wants_an_account(tokens)
        return Change.CREATE if only_an_account and (is_new or Tag.JOINER in tags or wants_one) else None
    if first & (_ELSEWHERE | {Tag.RESOURCE}):
        joins = any(each.has(Tag.IN) for each in tokens) and (Tag.ME in tags or _has_a_person_as_object(tokens))
        return Change.GRANT if joins and Tag.RESOURCE in first else Change.OTHER
    if first & {Tag.ACCESS, Tag.LICENCE}:
        return Change.GRANT
    if Tag.SERVICE in first and Tag.ACCOUNT not in tags:
        # "Set up the VPN" lets somebody in, where "create a Teams team" makes something new.
        is_made = any(one.plain in _INDEFINITE and other.has(Tag.SERVICE) for one, other in itertools.pairwise(tokens))
        return Change.OTHER if is_made and Tag.ACCESS not in tags else Change.GRANT
    if _account_is_elsewhere(tokens) or _has_another_object(tokens):
        return Change.OTHER
    is_a_person = tags & {Tag.ROLE, Tag.JOINER} or (_has_a_person_as_object(tokens) and Tag.TO in tags)
    is_bare = any(each.plain.endswith(" de alta") for each in tokens) and not any(each.is_unlisted for each in tokens)
    is_joining = any(map(_enrols, tokens)) and (is_bare or _has_a_person_as_object(tokens))
    return Change.CREATE if Tag.ACCOUNT in tags or is_a_person or is_joining else Change.OTHER


def _has_another_object(tokens: Sequence[Token]) -> bool:
    """As in "desactivar las macros del usuario" and "create a report of users", where the user only qualifies it."""
    verb = next((at for at, each in enumerate(tokens) if each.has(*VERBS)), len(tokens))
    rest = [each for each in tokens[verb + 1 :] if not each.has(Tag.DET, Tag.NEW, Tag.PLEASE) or each.has(Tag.TO)]
    rest = rest[1:] if rest and rest[0].has(Tag.OF, Tag.DET) else rest
    thing = list(itertools.takewhile(_is_a_common_noun, rest))
    following = rest[len(thing) : len(thing) + 2]
    if not thing or len(following) < 2:
        return False
    return following[0].has(Tag.OF, Tag.FOR, Tag.IN) and following[1].has(Tag.ACCOUNT, Tag.ROLE)


def _is_a_common_noun(token: Token) -> bool:
    return token.shape is TokenShape.WORD and token.text.islower() and (token.is_unlisted or token.has(Tag.PURPOSE))


def _enrols(token: Token) -> bool:
    return token.plain.split()[-1].startswith(("alta", "onboard"))


def _wants_an_account(tokens: Sequence[Token]) -> bool:
    """As in "necesita un usuario", and unlike "the user needs help"."""
    for verb, article, noun in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if verb.tags >= {Tag.GIVE, Tag.THEM} and article.plain in _INDEFINITE and noun.has(Tag.ACCOUNT):
            return True
    words = [each for each in tokens if not each.has(Tag.DIRECTORY) and each.plain not in _INDEFINITE]
    # Portuguese needs "de" after the verb, where "solicitud de usuario" is only a heading.
    words = [each for at, each in enumerate(words) if not (each.has(Tag.OF) and at and words[at - 1].has(Tag.THEM))]
    return any(one.has(Tag.WANT) and other.has(Tag.ACCOUNT) for one, other in itertools.pairwise(words))


def _account_is_elsewhere(tokens: Sequence[Token]) -> bool:
    """As in "crear un usuario en SAP" and "a service account"."""
    for account, link, place in zip(tokens, tokens[1:], tokens[2:], strict=False):
        is_a_product = place.is_unlisted and place.shape is TokenShape.WORD and place.is_capitalised
        if account.has(Tag.ACCOUNT) and link.has(Tag.IN) and (is_a_product or place.has(Tag.HARDWARE)):
            return True
    words = [each for each in tokens if not each.has(Tag.DET, Tag.OF, Tag.IN, Tag.NEW)]
    pairs = itertools.pairwise(words)
    systems = (Tag.SYSTEM, Tag.SERVICE)
    return any(
        (one.has(Tag.ACCOUNT) and other.has(*systems, Tag.RESOURCE)) or (one.has(Tag.SYSTEM) and other.has(Tag.ACCOUNT))
        for one, other in pairs
    )


def _of_giving(tags: Tags, first: Tags, tokens: Sequence[Token]) -> Change | None:
    verbs = [each for each in tokens if each.has(*VERBS)]
    if verbs and not verbs[0].has(Tag.ADD, Tag.GIVE):
        return None
    if Tag.PASSWORD in tags or (Tag.NEW in tags and Tag.RESOURCE in first and not verbs):
        return Change.OTHER if verbs or Tag.WANT in tags or Tag.NEW in tags else None
    if _adds_a_thing(tokens):
        return Change.OTHER
    if _is_beyond_groups(tags, tokens):
        return Change.OTHER if verbs or tags & {Tag.WANT, Tag.ACCESS} else None
    if Tag.ACCESS in tags:
        is_physical = Tag.HARDWARE in tags and not tags & _MEMBERSHIPS
        is_asked = bool(verbs) or Tag.WANT in tags
        only_names_a_system = Tag.SYSTEM in tags and not tags & _MEMBERSHIPS and not is_asked
        is_to_a_system = Tag.SYSTEM in first or only_names_a_system
        return Change.OTHER if is_physical or (is_to_a_system and Tag.RESOURCE not in tags) else Change.GRANT
    if tags & _MEMBERSHIPS:
        if verbs:
            return Change.OTHER if Tag.SYSTEM in first else Change.GRANT
        is_a_service = Tag.SERVICE in first and Tag.SYSTEM not in tags
        wants_in = Tag.WANT in tags and (is_a_service or bool(tags & {Tag.LICENCE, Tag.ENTER}))
        return Change.GRANT if wants_in or Tag.LICENCE in first else None
    has_a_place = any(one.has(Tag.TO, Tag.IN) for one in tokens[1:-1]) and not tags & _ELSEWHERE
    return Change.GRANT if Tag.ADD in tags and has_a_place and _names_somebody(tokens) else None


def _adds_a_thing(tokens: Sequence[Token]) -> bool:
    """As in "add a column to the Customers list". The "a" of "agregar a la contadora" is no article."""
    for verb, article, noun in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if verb.has(Tag.ADD) and article.plain in _INDEFINITE and not article.has(Tag.TO):
            return _is_a_common_noun(noun)
    return False


def _is_beyond_groups(tags: Tags, tokens: Sequence[Token]) -> bool:
    """No group opens a port or a web address, or a colleague's own mail."""
    if any(each.has(Tag.RESOURCE, Tag.LICENCE) and not _is_a_web_address(each) for each in tokens):
        return False
    if Tag.NETWORK in tags or any(each.text == "[URL]" for each in tokens):
        return True
    at = next((at for at, each in enumerate(tokens) if each.has(Tag.MAIL)), None)
    if at is None or Tag.ACCESS not in tags or Tag.SERVICE in tags:
        return False
    has_owner_before = at > 0 and tokens[at - 1].plain.endswith(("s", "her")) and not tokens[at - 1].has(Tag.ACCESS)
    owner = [each for each in tokens[at + 2 : at + 4] if each.is_unlisted and each.text.istitle()]
    return has_owner_before or (len(owner) == 2 and tokens[at + 1].has(Tag.OF))


def _is_a_web_address(token: Token) -> bool:
    """The part after "https:" looks like a share's path. A SharePoint site does have its group."""
    return token.text.startswith("//") and "sharepoint" not in token.plain


def _names_somebody(tokens: Sequence[Token]) -> bool:
    is_a_name = (
        each.is_unlisted and (each.text.istitle() or "." in each.text) and "-" not in each.text for each in tokens
    )
    return any(is_a_name) or any(each.has(Tag.ME, Tag.THEM, Tag.ACCOUNT) for each in tokens)
