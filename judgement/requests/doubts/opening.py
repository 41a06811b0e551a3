"""All that speaks against a request in the subject and the description of its case."""

import itertools
from collections.abc import Sequence

from judgement.requests.changes import Change
from judgement.requests.choice import CLEAR, Choice
from judgement.requests.doubts.accounting import Firmness, doubts, leftovers, unvouched
from judgement.requests.doubts.doubt import PLAIN, STOPS, Doubt, StoppedError
from judgement.requests.doubts.stretches import objections, stretches_of
from judgement.requests.doubts.withdrawals import taking_back
from judgement.requests.intents import CONCEIVABLE, Intent, Mood
from judgement.requests.message import ReadMessage
from judgement.requests.roles import Role
from judgement.requests.text.vocabulary import VERBS, Tag


def doubts_of_opening(message: ReadMessage, asking: Sequence[Choice], best: Choice) -> list[Doubt]:
    """Raises where the message is plainly about something else, or plainly calls the request off."""
    change, intents = best.profile.change, [each.intent for each in asking]
    body = [each for each in asking if not each.intent.in_subject]
    firmness = Firmness.OUTRIGHT if message.is_form else _firmness(asking)
    unexpected = [each for each in message.intents if not best.profile.expects(each)]
    about_it = [each for each in unexpected if each in intents or (best.is_own and best.profile.is_about(each))]
    stretches = [] if message.is_form else stretches_of(unexpected, about_it, change)
    harmless = [intent for each in stretches if each.is_clearly_harmless for intent in each.intents]
    found = list(doubts(unexpected, about_it, change, firmness, is_own=best.is_own, harmless=harmless))
    for intent in taking_back(message.intents, change, beside_request=True):
        if intent.odds[Role.HOLD] + intent.odds[Role.PAST] >= PLAIN:
            raise StoppedError("withdrawn", f'"{intent.clause.text}" takes it back')
        found.append(Doubt.of(intent, Role.HOLD))
    plain = next((each for each in found if each.is_plain), None)
    only_speaks_of_it = all(each.mood in (Mood.RECALLS, Mood.WONDERS) for each in intents)
    if only_speaks_of_it and any(each.chance(*STOPS) >= CONCEIVABLE for each in intents):
        raise StoppedError("no_runbook", "it speaks of the matter, and asks for nothing")
    if plain and firmness is Firmness.HEADING and not any(each.intent.is_a_wish for each in body):
        raise StoppedError("no_runbook", f'the case names the matter, but "{plain.words}" is about something else')
    if best.profile.is_general and not message.is_form:
        found += leftovers([each for each in unexpected if each in intents], change)
    if best.profile.is_general and best.profile.runbook.approval is None:
        found += unvouched(unexpected, change)
    found += objections(stretches, intents)
    if body and firmness is Firmness.HEADING:
        # A subject says what the case is about. Only the body says what is wanted.
        found.append(Doubt.of(body[0].intent))
    if change is Change.GRANT and (new := next(filter(_makes_a_group, message.intents), None)):
        raise StoppedError("no_runbook", f'"{new.clause.text}" asks for something that does not exist yet')
    return found


def _firmness(asking: Sequence[Choice]) -> Firmness:
    body = [each for each in asking if not each.intent.in_subject]
    sure = [each.intent for each in body if each.is_sure]
    if any(each.mood is Mood.ASKS and each.clause.has(*VERBS, Tag.WANT, Tag.PLEASE) for each in sure):
        return Firmness.OUTRIGHT
    # "Baja de usuario" above "ya no trabaja aquí": the subject asks, and the body gives the news behind it.
    is_headed = any(each.is_sure and each.intent.in_subject and each.intent.clause.has(*VERBS) for each in asking)
    is_news = bool(body) and all(each.intent.chance(Role.JOINS, Role.LEAVES) >= CLEAR for each in body)
    return Firmness.STATED if sure or (is_headed and is_news) else Firmness.HEADING


def _makes_a_group(intent: Intent) -> bool:
    """Whether it asks for a new folder or list, to which nobody can be added yet."""
    clause = intent.clause
    if not clause.has(Tag.RESOURCE) or not clause.has(Tag.CREATE, Tag.NEW):
        return False
    pairs = itertools.pairwise(each for each in clause.tokens if not each.has(Tag.DET))
    names_one = any(one.has(Tag.CREATE, Tag.NEW) and other.has(Tag.RESOURCE) for one, other in pairs)
    asks_for_it = names_one and clause.has(Tag.CREATE, Tag.WORK) and intent.chance(Role.WORK) >= CONCEIVABLE
    return intent.change is Change.OTHER or asks_for_it
