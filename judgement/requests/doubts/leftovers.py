"""Words that are left over once a request has been read.

A classifier takes what it has never seen for small talk. So where an unknown word could turn a request into something
else, the word must be a value, be listed, or stand in an example of a harmless clause.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import dropwhile, takewhile

from judgement.requests.changes import Change
from judgement.requests.doubts import remarks
from judgement.requests.doubts.remarks import Stance
from judgement.requests.people.clause import people_in
from judgement.requests.people.names import groups_and_dates, runs_in
from judgement.requests.roles import Role, examples
from judgement.requests.text.clauses import TokenClause
from judgement.requests.text.dates import Calendar, find_dates
from judgement.requests.text.grammar import main_verb
from judgement.requests.text.tokens import Token, TokenShape
from judgement.requests.text.vocabulary import ELSEWHERE, MEMBERSHIPS, THINGS, Tag
from shared.text.normalize import folded_words

_STEM = 5
_SHORTEST = 3
"""A shorter word is shorthand, as "q" is, or the letter of a drive."""
_REQUESTS = frozenset(each.role for each in Change if each is not Change.OTHER)
_HARMLESS = _REQUESTS | {Role.CONTEXT, Role.SHUT_OUT, Role.JOINS}
_OPENS = (Tag.WANT, Tag.PLEASE, Tag.AND)
_WITH_AN_ARTICLE = ("del", "do", "da", "no", "na")
_JOINTS = ("que", "asi", "quien", "donde", "onde", "who", "which", "where", "so")
_LOGINS = (Tag.ACCOUNT, Tag.PASSWORD)


def has_unknown_frame(clause: TokenClause) -> bool:
    """As "vayan pensando en desactivarla" and "quería confirmar que tenga acceso" have, which ask for nothing."""
    verb, before = main_verb(clause)
    if verb is None:
        before = list(takewhile(lambda each: not each.has(Tag.ACCESS, *_LOGINS, *MEMBERSHIPS), clause.tokens))
        if len(before) == len(clause.tokens):
            return False
    if any(each.has(*THINGS) for each in before):
        return False  # The object comes first, so the words before the verb belong to it.
    nearest = reversed(before)
    frame = list(takewhile(lambda each: each.shape is not TokenShape.MARK and not each.has(*_OPENS), nearest))
    if verb is None and any(each.has(Tag.WORK) for each in frame):
        return True  # "Que me expliquen el acceso".
    return any(each.text.islower() or each is clause.tokens[0] for each in _unknown(frame, clause, _REQUESTS))


def has_unknown_place(clause: TokenClause, change: Change) -> bool:
    """As in "al grupo Diseño en Trello" and "la clave del router", where nothing says that the directory is meant."""
    if change.is_of_a_group:
        return any(_is_hosted(clause.tokens, group.tokens[-1]) for group in clause.groups)
    runs = [run for run in runs_in(clause) if run.is_full_name or run.is_account]
    places = [_complement(clause.tokens, each, needs_article=False) for each in clause.tokens if each.has(*_LOGINS)]
    # "Dar de baja a Eva Gil del seguro". With no article it is her department: "Eva Gil de bodega".
    places += [_complement(clause.tokens, run.tokens[-1], needs_article=True) for run in runs]
    people = " ".join(people_in(clause, change).named).split()
    things = [each for place in places for each in place if each.text.islower() and each.text not in people]
    if any(each.has(Tag.SYSTEM) for each in things):
        return True
    # In "la cuenta de Canva de Eva Gil" the first of two owners is a system.
    has_two_owners = any(run.follows(Tag.OF) and _holds_an_owner(run.tokens) for run in runs)
    return has_two_owners or bool(_unknown(things, clause, _REQUESTS))


def has_a_rider(clause: TokenClause, change: Change) -> bool:
    """As "agréguenla como moderadora" and "denle acceso solo los domingos" have, which ask for something else."""
    if clause.has(Tag.LOCKED, Tag.FORGOT):
        return False  # What follows tells how it came about.
    wish = _wish(clause)
    values = groups_and_dates(clause)
    rest = [each for each in wish if each not in values]
    has_a_date = any(find_dates(wish, Calendar(None, clause.language)))
    limits = [Tag.EXCEPT] if has_a_date else [Tag.EXCEPT, Tag.LASTING]
    if change.is_of_a_group and clause.groups:
        limits += [Tag.OR, Tag.JOB]
    if any(each.has(*limits) for each in rest):
        return True
    people = " ".join(people_in(clause, change).named).split()
    return any(each.text.islower() and each.text not in people for each in _unknown(rest, clause, _REQUESTS))


def _wish(clause: TokenClause) -> list[Token]:
    """From the first thing that a clause names to where its reasons begin."""
    wish = dropwhile(lambda each: not each.has(*THINGS, Tag.ADD, Tag.TAKE, Tag.DISABLE), clause.tokens)
    return list(takewhile(lambda each: not _opens_a_reason(each), wish))


def _opens_a_reason(token: Token) -> bool:
    is_a_joint = token.has(Tag.FOR, Tag.BECAUSE, Tag.AND, Tag.PURPOSE, Tag.PLEASE) or token.plain in _JOINTS
    return is_a_joint or token.shape is TokenShape.MARK


def unfamiliar_words(clause: TokenClause) -> list[Token]:
    """The words that no harmless example has."""
    return _unknown(clause.tokens, clause, _HARMLESS)


def _is_hosted(tokens: Sequence[Token], last_of_group: Token) -> bool:
    rest = tokens[tokens.index(last_of_group) + 1 :] if last_of_group in tokens else []
    words = [each for each in rest[:3] if each.has(Tag.IN) or not each.has(Tag.DET)]
    if len(words) < 2 or not words[0].has(Tag.IN):
        return False
    host = words[1]
    is_a_product = host.is_unlisted and host.shape is TokenShape.WORD and host.is_capitalised
    is_a_product = is_a_product and len(host.plain) >= _SHORTEST
    return is_a_product or (host.has(*ELSEWHERE) and not host.has(Tag.DIRECTORY))


def _complement(tokens: Sequence[Token], head: Token, *, needs_article: bool) -> list[Token]:
    """The words after the "de", "en la" or "for the" that follows `head`, as far as they name one thing."""
    rest = tokens[tokens.index(head) + 1 :]
    lead = list(takewhile(lambda each: each.has(Tag.OF, Tag.IN, Tag.DET) or each.plain == "for", rest))
    has_an_article = len(lead) > 1 or any(each.plain in _WITH_AN_ARTICLE for each in lead)
    is_led_to = has_an_article or (not needs_article and any(each.has(Tag.OF, Tag.IN) for each in lead))
    return list(takewhile(_goes_on_naming, rest[len(lead) :])) if is_led_to else []


def _goes_on_naming(token: Token) -> bool:
    if token.is_unlisted:
        return token.text.islower()
    return token.has(Tag.OF, Tag.DET, Tag.DIRECTORY, Tag.SYSTEM) and not token.has(Tag.TO)


def _holds_an_owner(name: Sequence[Token]) -> bool:
    return len(name) > 3 and name[1].has(Tag.OF) and all(each.is_capitalised for each in name[2:])


def _unknown(tokens: Iterable[Token], clause: TokenClause, roles: frozenset[Role]) -> list[Token]:
    names = {token for run in runs_in(clause) if run.is_full_name or run.is_account for token in run.tokens}
    values, known = names | groups_and_dates(clause), _stems(roles)
    words = (each for each in tokens if each.is_unlisted and each.shape is TokenShape.WORD and each not in values)
    return [each for each in words if len(each.plain) >= _SHORTEST and each.plain[:_STEM] not in known]


@cache
def _stems(roles: frozenset[Role]) -> frozenset[str]:
    lines = [text for text, role in examples() if role in roles]
    if Role.CONTEXT in roles:
        lines += [each.text for each in remarks.examples() if each.stance is Stance.HARMLESS]
    return frozenset(word[:_STEM] for text in lines for word in folded_words(text))
