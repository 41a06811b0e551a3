"""The burden of proof: a clause must be shown to be harmless, and not merely fail to look like an objection.

The classifiers call a clause of unknown words "context", yet that is how an unforeseen cause is told.
"""

from difflib import get_close_matches

from judgement.offline.doubts import Doubt, objection, unexplained_remark
from judgement.offline.profile import Profile
from judgement.offline.wording import telling
from judgement.sentences.features import masked
from judgement.sentences.reading import Clause, harmless_words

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
"""Up to this many words are a name, a greeting or a heading, where strange words are usual."""


def unaccounted_for(clause: Clause, profile: Profile) -> Doubt | None:
    """For a clause that raises no other doubt."""
    said = telling(clause.words)
    shared = len(said & profile.words) / max(len(said), 1)
    if len(clause.words) <= LONGEST_FRAGMENT or shared >= RESTATES or profile.is_symptom(clause):
        return None
    weight = STRANGE_WORD ** len(_strange_words(clause, profile)) * RUNBOOKS_WORDS**shared
    if any(map(clause.language.is_first_person, clause.words)):
        weight *= FIRST_PERSON
    chance = objection(clause, profile)
    return unexplained_remark(clause, profile) if chance * weight >= MOST_ODDS * (1 - chance) else None


def _strange_words(clause: Clause, profile: Profile) -> list[str]:
    """Allowing for a slip of the finger, or another form of a runbook's word."""
    unseen = telling(masked(clause.words)) - harmless_words() - profile.words
    return [word for word in unseen if not get_close_matches(word, profile.words, 1, 0.8)]
