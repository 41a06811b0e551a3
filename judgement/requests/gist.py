"""What a message asks for as a whole, by a classifier that has learned from examples/tickets/.

People spread a request over their story: "no doy con ella… ¿me ponen otra?". No clause of that says enough alone, and
the longer the story, the likelier that some clause of it looks like a doubt.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from judgement.requests.changes import Change, has_words_for, is_elsewhere
from judgement.requests.intents import CONCEIVABLE, Intent, Mood
from judgement.requests.text.grammar import is_hedged
from judgement.requests.text.vocabulary import VERBS, Tag
from judgement.requests.tickets import EXAMPLES
from judgement.sentences.classifier import Classifier

WEIGHTS = EXAMPLES / "gist.npz"
WORTH_AN_OFFER, UNLIKELY, LIKELY, PLAIN = 0.15, 0.3, 0.5, 0.8
_AGREED = 1.2
"""What the odds of the whole and those of a clause must add up to, for that clause to be the one that asks."""
_TRUST = 0.6
"""Below 1, since the whole is judged by the same words as its parts."""
_MOST_LEEWAY = 4


class Gist(NamedTuple):
    change: Change
    odds: float
    """That the message asks for `change` and for nothing else."""

    @property
    def is_plain(self) -> bool:
        return self.odds >= PLAIN

    def raised(self, bar: float) -> float:
        """The plainer the whole, the higher the odds that it takes for a part to be a doubt."""
        ratio = self.odds / max(1 - self.odds, 0.01)
        leeway = min(max(ratio**_TRUST, 1), _MOST_LEEWAY)
        return bar * leeway / (bar * leeway + 1 - bar)


NO_GIST = Gist(Change.OTHER, 0.0)


def gist_of(intents: Sequence[Intent]) -> Gist:
    chances = _classifier().chances_of(sorted({row for each in intents for row in each.rows}))
    change = max((each for each in Change if each is not Change.OTHER), key=lambda each: chances[each.role])
    return Gist(change, chances[change.role])


def read_in_light_of(gist: Gist, intents: list[Intent]) -> list[Intent]:
    """Where no clause of the body surely asks for the gist's change, the one that comes nearest is taken to."""
    change = gist.change
    body = [each for each in intents if not each.in_subject]
    if gist.odds < WORTH_AN_OFFER or not body or any(each.is_sure and each.change is change for each in body):
        return intents
    nearest = max(body, key=lambda each: each.chance(change.role) * (2 if _asks(each) else 1))
    is_another_matter = is_elsewhere(change, nearest.clause, [])
    if nearest.change not in (None, Change.OTHER, change) and not gist.is_plain:
        return intents
    has_the_words = has_words_for(change, [token for each in intents for token in each.clause.tokens])
    is_borne_out = nearest.chance(change.role) >= (CONCEIVABLE if has_the_words else LIKELY)
    if gist.odds < LIKELY and (is_another_matter or not is_borne_out):
        return intents
    is_agreed = gist.odds >= LIKELY and gist.odds + nearest.chance(change.role) >= _AGREED
    is_sure = is_agreed and _asks(nearest) and not is_another_matter
    taken = nearest._replace(change=change, is_sure=is_sure, mood=Mood.ASKS if is_sure else nearest.mood)
    return [taken if each is nearest else each for each in intents]


def _asks(intent: Intent) -> bool:
    clause = intent.clause
    has_the_words = clause.is_question or clause.has(*VERBS, Tag.WANT, Tag.PLEASE)
    return has_the_words and intent.mood in (Mood.ASKS, Mood.MENTIONS, Mood.REMARKS) and not is_hedged(clause)


@cache
def _classifier() -> Classifier:
    return Classifier.load(WEIGHTS)
