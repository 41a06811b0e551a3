"""The stretches of a body that stand around its request, each weighed by the classifier of remarks.py."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from judgement.requests.changes import Change
from judgement.requests.doubts import amendments
from judgement.requests.doubts.doubt import LONGEST_EXCERPT, Doubt
from judgement.requests.doubts.remarks import odds_against, setting_of
from judgement.requests.doubts.withdrawals import only_narrows
from judgement.requests.intents import SURE, Intent
from judgement.requests.people.names import runs_in
from judgement.requests.roles import Role
from judgement.requests.text.tokens import Token, TokenShape, written
from judgement.requests.text.vocabulary import THINGS, VERBS, Tag
from shared.text.plain import shorten

BEFORE_THE_REQUEST = 0.8
"""The odds at which a stretch is a doubt. People tell their story first, and have their second thoughts after."""
AFTER_THE_REQUEST = 0.3
CLEARLY_HARMLESS = 0.1
"""It is also the bar for a stretch that has the shape of second thoughts."""
_SURELY_WORK = 0.9
_SHORTEST_TAIL = 5
_TITLES = 4
_PARTICLE = 3


class Stretch(NamedTuple):
    """What one sentence says before or after the request, or a whole sentence that does not ask."""

    tokens: list[Token]
    intents: list[Intent]
    """The clauses that it holds whole."""
    follows_the_request: bool
    odds_against: float

    @property
    def is_clearly_harmless(self) -> bool:
        return self.odds_against < CLEARLY_HARMLESS

    @property
    def is_other_work(self) -> bool:
        """Then the classifier of roles has accounted for it, and that of remarks knows nothing of such work."""
        return bool(self.intents) and all(each.odds[Role.WORK] >= _SURELY_WORK for each in self.intents)

    @property
    def words(self) -> list[Token]:
        return [each for each in self.tokens if each.shape is not TokenShape.MARK]

    @property
    def bar(self) -> float:
        may_be_a_name = len(self.words) == 1 and self.words[0].is_unlisted and self.words[0].text.istitle()
        if may_be_a_name or not self.follows_the_request:
            return BEFORE_THE_REQUEST
        return CLEARLY_HARMLESS if amendments.may_limit_it(self.words) else AFTER_THE_REQUEST


def stretches_of(intents: Sequence[Intent], asking: Sequence[Intent], change: Change) -> list[Stretch]:
    body = [each for each in intents if not each.in_subject and not only_narrows(each, change)]
    requests = [each for each in body if each in asking and _asks_by_itself(each, change)]
    stretches: list[Stretch] = []
    follows = not requests
    for (_, asks), group in itertools.groupby(body, key=lambda each: (each.clause.sentence, each in requests)):
        clauses = list(group)
        follows = follows or asks
        tokens = _tail(clauses[-1]) if asks else [token for each in clauses for token in each.clause.tokens]
        if tokens and not _is_a_letterhead(tokens):
            stretches.append(
                Stretch(tokens, [] if asks else clauses, follows, odds_against(tokens, setting_of(change)))
            )
    return stretches


def objections(stretches: Sequence[Stretch], asking: Sequence[Intent]) -> Iterator[Doubt]:
    names_somebody = any(run.is_full_name or run.is_account for each in asking for run in runs_in(each.clause))
    for stretch in stretches:
        speaks_against_it = stretch.odds_against >= stretch.bar and not stretch.is_other_work
        if speaks_against_it or _amends_it(stretch, names_somebody=names_somebody):
            yield Doubt(shorten(written(stretch.tokens).strip(" ,"), LONGEST_EXCERPT), Role.CONTEXT, is_plain=False)


def _amends_it(stretch: Stretch, *, names_somebody: bool) -> bool:
    """Where the request names somebody, "es la que…" speaks of that person."""
    if amendments.sets_a_condition(stretch.tokens):
        return True
    if not stretch.follows_the_request or stretch.is_other_work:
        return False
    return (
        amendments.denies_a_value(stretch.tokens)
        or amendments.describes_other_rights(stretch.words)
        or amendments.leaves_a_task(stretch.words)
        or (amendments.says_which_one(stretch.words) and not names_somebody)
    )


def _asks_by_itself(intent: Intent, change: Change) -> bool:
    """As "quedó de darme el sí" does not, which passes for a request only with an earlier clause's object."""
    if change is Change.OTHER:
        return True  # No classifier knows an operator's own work, so their symptoms decide.
    is_likely = intent.chance(change.role) >= SURE or intent.clause.has(*THINGS, Tag.PLEASE)
    return intent.is_sure and (is_likely or intent.clause.is_question)


def _is_a_letterhead(tokens: Sequence[Token]) -> bool:
    """Names and titles alone, as in "Chairman of the Supervisory Board: Ben Ashby", which make no sentence."""
    words = [each for each in tokens if each.shape is TokenShape.WORD and len(each.text) > _PARTICLE]
    is_titled = sum(each.text.istitle() for each in words) >= max(_TITLES, len(words) - 1)
    return is_titled and not any(each.has(Tag.NOT, Tag.IF, Tag.LATER, *VERBS) for each in tokens)


def _tail(request: Intent) -> list[Token]:
    """What trails after a comma once the request is whole: "…al grupo Jefes, con la salvedad de que no ha firmado"."""
    clause = request.clause
    groups = {token for each in clause.groups for token in each.tokens}
    asked = [
        at for at, each in enumerate(clause.tokens) if each in groups or each.has(*VERBS, Tag.ACCOUNT, Tag.PASSWORD)
    ]
    rest = clause.tokens[asked[-1] :] if asked else []
    tail = list(itertools.dropwhile(lambda each: each.text != ",", rest))
    return tail if len(tail) >= _SHORTEST_TAIL else []
