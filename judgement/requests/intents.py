"""What a clause is doing with the change that it speaks of: it asks for it, reports, wonders or takes it back."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from judgement.requests.changes import THINGS, Change, change_of
from judgement.requests.text.clauses import TokenClause
from judgement.requests.text.vocabulary import VERBS, Tag, Tags


class Mood(Enum):
    ASKS = auto()
    MENTIONS = auto()
    """It only names the matter, as the subject "Acceso VPN" does."""
    REPORTS_FAULT = auto()
    WONDERS = auto()
    """A how-to question, or something supposed."""
    RECALLS = auto()
    WITHDRAWS = auto()
    REMARKS = auto()


class Intent(NamedTuple):
    clause: TokenClause
    mood: Mood
    change: Change | None
    in_subject: bool = False

    @property
    def is_wish(self) -> bool:
        return self.mood in (Mood.ASKS, Mood.MENTIONS)


_ASKING = (Tag.WANT, Tag.PLEASE)


def intents_of(clauses: Sequence[TokenClause]) -> list[Intent]:
    """A verb with no object, as in "¿me la pueden restablecer?", takes the things of the clause before it."""
    intents: list[Intent] = []
    earlier: Tags = frozenset()
    supposed = {each.sentence for each in clauses if each.has(Tag.IF) and not each.tokens[0].has(Tag.BECAUSE)}
    for clause in clauses:
        own = clause.tags & THINGS
        change = change_of(clause, earlier if not own and _is_elliptic(clause) else frozenset())
        intents.append(Intent(clause, _mood(clause, change, supposed=clause.sentence in supposed), change))
        earlier = own or earlier
    return intents


def _is_elliptic(clause: TokenClause) -> bool:
    return clause.has(*VERBS) and not any(each.is_unlisted for each in clause.tokens)


def _mood(clause: TokenClause, change: Change | None, *, supposed: bool) -> Mood:
    verb = next((each for each in clause.tokens if each.has(*VERBS)), None)
    before = clause.tokens[: clause.tokens.index(verb)] if verb else []
    is_done = verb is not None and verb.has(Tag.DONE) and not any(each.has(*_ASKING) for each in before)
    is_done = is_done or any(each.has(Tag.DONE) for each in before)
    is_denied = any(each.has(Tag.NOT) for each in before[-3:])
    if clause.has(Tag.WITHDRAWN, Tag.NOTICE, Tag.NEEDLESS):
        return Mood.WITHDRAWS
    if clause.has(Tag.HOW) or (supposed and change):
        return Mood.WONDERS
    if is_done or (clause.has(Tag.APPROVAL) and not verb and not clause.has(*_ASKING)):
        return Mood.RECALLS
    if is_denied:
        return Mood.WITHDRAWS
    if clause.has(Tag.FAULT, Tag.BEFORE) and change not in (Change.UNLOCK, Change.RESET):
        asks_first = verb is not None and not any(each.has(Tag.FAULT, Tag.BEFORE) for each in before)
        return Mood.ASKS if asks_first and change and clause.has(*_ASKING) else Mood.REPORTS_FAULT
    if change is None:
        return Mood.REMARKS
    if clause.tokens[0].has(Tag.BECAUSE) and change is Change.OTHER:
        return Mood.REMARKS
    if verb or clause.has(*_ASKING):
        return Mood.ASKS
    is_a_state = change in (Change.UNLOCK, Change.RESET) and clause.has(Tag.LOCKED, Tag.FORGOT)
    if is_a_state or clause.has(Tag.LEAVER):
        return Mood.ASKS
    return Mood.MENTIONS if _is_a_heading(clause) else Mood.REMARKS


def _is_a_heading(clause: TokenClause) -> bool:
    """ "Acceso a Compras" is one, and "el acceso a Compras tarda mucho" is a remark."""
    named = {token for each in clause.groups for token in each.tokens}
    free = [each for each in clause.tokens if each not in named]
    has_a_verb = any(each.has(Tag.FORGOT, Tag.NOT, Tag.I) or each.tags == {Tag.LINK} for each in free)
    return not has_a_verb and sum(each.is_unlisted and each.text.islower() for each in free) <= 2
