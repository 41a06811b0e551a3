"""The burden of proof: a clause must be shown to be harmless, and not merely fail to look like an objection.

The classifiers call a clause of unknown words "context", yet that is how an unforeseen cause is told.
"""

from difflib import get_close_matches

from judgement.offline.doubts import Doubt, objection, unexplained_remark
from judgement.offline.profile import EVERYDAY, Profile
from judgement.offline.wording import telling
from judgement.sentences.features import masked, phrases_in
from judgement.sentences.languages import glossary
from judgement.sentences.reading import Clause, harmless_words
from judgement.sentences.roles import Role

MOST_ODDS = 0.3
"""The odds of an objection, weighted as below, from which a clause is not accounted for."""
STRANGE_WORD = 2.0
"""What the odds are multiplied by for each word that neither the runbook nor any harmless clause has."""
FIRST_PERSON = 0.25
"""And if the writer speaks of themself. Small talk mostly does, and a cause or a second fault mostly does not."""
RUNBOOKS_WORDS = 0.2
"""And if all its words are the runbook's. A share of them counts in proportion."""
RESTATES = 0.6
"""The share of the runbook's words from which a clause only restates it."""
LONGEST_FRAGMENT = 3
"""Up to this many words give the classifiers too little to go by, so only their strangeness counts."""


def unaccounted_for(clause: Clause, profile: Profile, *, terse: bool) -> Doubt | None:
    """For a clause that raises no other doubt. A `terse` writer adds nothing idly, where a rambling one interjects."""
    if profile.acts_on_requester and _puts_it_elsewhere(clause, profile):
        return unexplained_remark(clause, profile)
    said = telling(clause.words)
    shared = len(said & profile.words) / max(len(said), 1)
    if shared >= RESTATES or profile.is_symptom(clause):
        return None
    strange = _strange_words(clause, profile)
    if len(clause.words) <= LONGEST_FRAGMENT:
        is_telling = terse and bool(strange) and not _is_a_name_or_greeting(clause)
        return unexplained_remark(clause, profile) if is_telling else None
    weight = STRANGE_WORD ** len(strange) * RUNBOOKS_WORDS**shared
    if any(map(clause.language.is_first_person, clause.words)):
        weight *= FIRST_PERSON
    chance = objection(clause, profile)
    return unexplained_remark(clause, profile) if chance * weight >= MOST_ODDS * (1 - chance) else None


def _is_a_name_or_greeting(clause: Clause) -> bool:
    """Strange words are usual in these."""
    is_capitalised = all(not word[0].islower() for word in clause.text.split() if word not in clause.language.links)
    return is_capitalised or clause.role is Role.COURTESY


def _puts_it_elsewhere(clause: Clause, profile: Profile) -> bool:
    """People have accounts in many places, and one that is "bloqueada en el banco" is not the runbook's."""
    words, language = clause.words, clause.language
    for _, end, state in phrases_in(words, glossary().states):
        if state in profile.state and end < len(words) and words[end] in language.places:
            place = [word for word in words[end + 1 :] if word not in language.articles][:1]
            is_everyday = any(concept in EVERYDAY for _, _, concept in phrases_in(place, glossary().things))
            return bool(telling(place) - profile.words) and not is_everyday
    return False


def _strange_words(clause: Clause, profile: Profile) -> list[str]:
    """Allowing for a slip of the finger, or another form of a runbook's word."""
    unseen = telling(masked(clause.words)) - harmless_words() - profile.words
    return [word for word in unseen if not get_close_matches(word, profile.words, 1, 0.8)]
