"""What a clause asks for. The classifier proposes a change, and the word lists agree with it or do not."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from judgement.requests.changes import Change, has_words_for, is_elsewhere
from judgement.requests.roles import Odds, Role, odds_of
from judgement.requests.text.clauses import TokenClause, pieces
from judgement.requests.text.grammar import is_denied, is_hedged, main_verb, recalls
from judgement.requests.text.tokens import Token
from judgement.requests.text.vocabulary import THINGS, VERBS, Tag

SURE = 0.55
"""The classifier's odds at which it and the word lists agree on a change."""
SURE_OF_A_MENTION = 0.75
"""The odds that it takes where no word asks, as in "solicitud de login"."""
LIKELY_WITH_WORDS = 0.2
LIKELY_ALONE = 0.6
CONCEIVABLE = 0.1
"""A listed word such as "si" or "dónde" has idle uses too. It counts if the classifier gives it these odds."""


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
    is_sure: bool
    """The classifier and the word lists agree that it asks for `change`. Otherwise that is only likely."""
    odds: Odds
    piece_odds: list[Odds]
    """For each stretch between commas, so that a few words on another matter are not drowned by the rest."""
    in_subject: bool = False

    @property
    def is_a_wish(self) -> bool:
        """Whether a word in it asks, as "renunció" alone does not."""
        return self.mood is Mood.ASKS and self.clause.has(*VERBS, Tag.WANT, Tag.LOCKED, Tag.FORGOT)

    def chance(self, *roles: Role) -> float:
        """The highest odds that the clause, or a stretch of it, has one of `roles`."""
        return max(sum(odds[role] for role in roles) for odds in (self.odds, *self.piece_odds))


_ASKING = (Tag.WANT, Tag.PLEASE)
_ONLY_TALK = 0.95
_CHANGES = [each for each in Change if each is not Change.OTHER]
_NAMED_THINGS = THINGS - {Tag.ACCESS}


def intents_of(clauses: Sequence[TokenClause]) -> list[Intent]:
    intents: list[Intent] = []
    earlier: list[Token] = []
    supposing: int | None = None
    for clause in clauses:
        intent = _intent(clause, earlier, is_supposed=clause.sentence == supposing)
        intents.append(intent)
        if _supposes(intent):
            supposing = clause.sentence
        if things := [each for each in clause.tokens if each.has(*THINGS - {Tag.HARDWARE})]:
            earlier = [*things, *[each for each in earlier if each.has(Tag.ACCOUNT, Tag.PASSWORD)][:2]]
    return intents


def _supposes(intent: Intent) -> bool:
    """Whether the rest of its sentence is only a possibility, or only what somebody else said."""
    clause = intent.clause
    opens_with_if = any(each.has(Tag.IF) for each in clause.tokens[:2]) and not clause.has(Tag.PLEASE, Tag.CHAT)
    if opens_with_if and (intent.change or intent.odds[Role.CONTEXT] < _ONLY_TALK):
        return True
    if clause.has(Tag.HOW) and intent.mood is Mood.WONDERS:
        return True  # "¿Qué hay que hacer para que la agreguen?"
    return clause.has(Tag.HEARSAY) or (clause.has(Tag.IF) and intent.chance(Role.HOLD, Role.QUESTION) >= CONCEIVABLE)


def _intent(clause: TokenClause, earlier: Sequence[Token], *, is_supposed: bool) -> Intent:
    stretches, borrowed = pieces(clause.tokens), earlier if _lacks_an_object(clause) else []
    odds = odds_of(clause.tokens)
    piece_odds = [_odds_of_a_piece(each) for each in stretches] if len(stretches) > 1 else [odds]
    readings = [odds, *piece_odds]
    if borrowed and odds[Role.CONTEXT] < _ONLY_TALK:
        readings.append(odds_of([*clause.tokens, *borrowed]))
    support = {change: max(each[change.role] for each in readings) for change in _CHANGES}

    proposed = [each for each in _CHANGES if support[each] >= LIKELY_WITH_WORDS]
    likely = [each for each in proposed if not is_elsewhere(each, clause, borrowed)]
    if not likely and (elsewhere := [each for each in proposed if support[each] >= SURE]):
        odds, *piece_odds = (_as_other_work(each, elsewhere) for each in (odds, *piece_odds))
    worded = [each for each in likely if has_words_for(each, [*clause.tokens, *borrowed])]
    candidates = [each for each in likely if each in worded or support[each] >= LIKELY_ALONE]
    change = max(candidates, key=support.__getitem__, default=None)

    intent = Intent(clause, Mood.REMARKS, change or _implied(clause, odds), False, odds, piece_odds)
    mood = _mood(intent, is_supposed=is_supposed)
    is_agreed = change in worded and support[change] >= _odds_to_be_sure(clause)
    is_sure = is_agreed and mood in (Mood.ASKS, Mood.MENTIONS) and not is_hedged(clause)
    return intent._replace(mood=mood, is_sure=is_sure)


def _lacks_an_object(clause: TokenClause) -> bool:
    """As "¿me la pueden restablecer?" does, which takes the things that were named earlier."""
    asks = clause.has(*VERBS - {Tag.WORK}) or (clause.has(Tag.NEW) and clause.has(*_ASKING))
    return asks and not clause.has(*_NAMED_THINGS)


def _odds_to_be_sure(clause: TokenClause) -> float:
    is_somebodys_need = clause.has(Tag.I, Tag.ME, Tag.MY, Tag.THEM) and clause.has(Tag.WANT, Tag.LOCKED)
    return SURE if is_somebodys_need or clause.has(*VERBS, Tag.FORGOT) else SURE_OF_A_MENTION


def _as_other_work(odds: Odds, changes: Sequence[Change]) -> Odds:
    """The same work on something that is not in the directory."""
    moved = {each.role: 0.0 for each in changes}
    return odds | moved | {Role.WORK: odds[Role.WORK] + sum(odds[each] for each in moved)}


def _odds_of_a_piece(tokens: Sequence[Token]) -> Odds:
    """An aside such as ", auxiliar de archivo" has no word that could ask for work."""
    odds = odds_of(tokens)
    if any(each.has(*VERBS, *_ASKING, Tag.AND, Tag.ALSO, Tag.HARDWARE) for each in tokens):
        return odds
    return odds | {Role.WORK: 0.0, Role.CONTEXT: odds[Role.CONTEXT] + odds[Role.WORK]}


def _implied(clause: TokenClause, odds: Odds) -> Change | None:
    """News of a leaver or a joiner asks for nothing, so it is never sure."""
    if odds[Role.LEAVES] >= SURE and clause.has(Tag.LEAVER):
        return Change.DISABLE
    if odds[Role.JOINS] >= SURE and clause.has(Tag.JOINER, Tag.JOINS):
        return Change.CREATE
    return Change.OTHER if clause.has(*VERBS, Tag.WANT) and odds[Role.WORK] > odds[Role.CONTEXT] else None


def _mood(intent: Intent, *, is_supposed: bool) -> Mood:
    clause, change = intent.clause, intent.change

    def may_be(*roles: Role) -> bool:
        return intent.chance(*roles) >= CONCEIVABLE

    verb, before = main_verb(clause)
    is_done = verb is not None and verb.has(Tag.DONE) and not any(each.has(*_ASKING) for each in before)
    is_done = (is_done and may_be(Role.PAST, Role.CONTEXT, Role.FAULT, Role.QUESTION)) or recalls(clause, verb)
    is_a_notice = clause.has(Tag.NOTICE) and not verb
    if is_a_notice or clause.has(Tag.NEEDLESS) or (clause.has(Tag.WITHDRAWN) and may_be(Role.HOLD, Role.PAST)):
        return Mood.WITHDRAWS
    if clause.has(Tag.HOW) and may_be(Role.QUESTION):
        return Mood.WONDERS
    if change and (is_supposed or _supposes(intent)):
        return Mood.WONDERS
    # "¿Me dan acceso?" asks for it, and "¿hay que darle acceso?" asks about it.
    is_a_real_question = clause.is_question and not clause.has(Tag.PLEASE)
    if change and is_a_real_question and (may_be(Role.QUESTION) or clause.has(Tag.WANT, Tag.OR)):
        return Mood.WONDERS
    if is_done or (clause.has(Tag.APPROVAL) and not verb and not clause.has(*_ASKING)):
        return Mood.RECALLS
    if is_denied(before) and change is not Change.OTHER and may_be(Role.HOLD):
        return Mood.WITHDRAWS
    if clause.has(Tag.FAULT, Tag.BEFORE) and change not in (Change.UNLOCK, Change.RESET):
        first = next(each for each in clause.tokens if each.has(*VERBS, *_ASKING, Tag.FAULT, Tag.BEFORE))
        asks_first = not first.has(Tag.FAULT, Tag.BEFORE) and clause.has(*_ASKING)
        return Mood.ASKS if asks_first and change else Mood.REPORTS_FAULT
    if change is None:
        return Mood.REMARKS
    return Mood.ASKS if verb or clause.has(*_ASKING, Tag.LOCKED, Tag.FORGOT, Tag.LEAVER) else Mood.MENTIONS
