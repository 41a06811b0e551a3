"""What speaks against running a runbook, clause by clause."""

from dataclasses import dataclass
from difflib import get_close_matches
from enum import IntEnum
from itertools import pairwise

from judgement.offline.profile import EVERYDAY, Profile
from judgement.offline.wording import concepts, telling
from judgement.sentences.features import THING, is_known, masked, phrases_in
from judgement.sentences.languages import glossary
from judgement.sentences.reading import Clause
from judgement.sentences.roles import HARMLESS, REPORTS, STOPS, Role
from judgement.sentences.spelling import CODE, singular
from shared.verdict import Reason

DOUBTFUL = 0.5
"""The chance of an objecting role from which a clause is unexplained."""
PLAIN = 0.8
"""The chance from which a clause plainly has a role."""
SHORT = 5
"""The most words of a clause that says no more than that some thing fails."""
_MEANINGS: dict[Role, tuple[Reason, str]] = {
    Role.SOLVED: ("withdrawn", "says that it works"),
    Role.WITHDRAWN: ("withdrawn", "withdraws the case"),
    Role.HOLD: ("withdrawn", "asks to wait"),
    Role.SUPPOSED: ("ambiguous", "is past or supposed"),
    Role.QUESTION: ("ambiguous", "asks a question"),
    Role.REQUEST: ("asks_more", "asks for other work"),
    Role.MORE: ("asks_more", "brings up something more"),
    Role.DAMAGE: ("ambiguous", "tells of damage or supplies"),
    Role.DIFFERENT: ("ambiguous", "is not explained"),
    Role.OTHERS: ("ambiguous", "speaks for somebody else"),
}


class Weight(IntEnum):
    UNEXPLAINED = 1
    """The runbook is offered. A model may vouch for the words, and accepted offers may teach them."""
    PLAIN = 2
    """The runbook is offered, whatever a model says or the fleet has learned."""
    STOP = 3
    """The case is handed over with no offer."""


@dataclass(frozen=True)
class Doubt:
    weight: Weight
    reason: Reason
    why: str
    text: str = ""
    """The case's words that raised it."""
    keys: frozenset[str] = frozenset()
    """What accepted offers would have to teach to remove it. With none, they cannot."""

    def __str__(self) -> str:
        return f'"{self.text}" {self.why}' if self.text else self.why


def doubt_about(clause: Clause, profile: Profile) -> Doubt | None:
    """None if the clause is accounted for: it reports this runbook's fault, asks to fix it, or is harmless."""
    if objection(clause, profile) >= DOUBTFUL and not profile.is_symptom(clause):
        return _role_doubt(clause, max(_objecting(profile), key=clause.chance), profile)
    if clause.chance(*REPORTS) > clause.chance(*HARMLESS):
        return _topic_doubt(clause, profile)
    if _is_only_a_thing(clause) and not is_on_topic(clause, profile):
        return _other_thing(clause, profile)  # As in "La impresora no imprime, y el mouse".
    return None


def is_report(clause: Clause, profile: Profile) -> bool:
    if clause.role is Role.FIX:  # "Desbloquéenme" says what is wrong, and "¿me ayudan?" does not.
        found = concepts(clause.words)
        return CODE in clause.words or is_on_topic(clause, profile) or bool(found.states & profile.state)
    if clause.role in REPORTS or (clause.role not in HARMLESS and profile.is_symptom(clause)):
        return True
    return objection(clause, profile) < DOUBTFUL and clause.chance(Role.FAULT, Role.UNABLE) > clause.chance(*HARMLESS)


def is_on_topic(clause: Clause, profile: Profile) -> bool:
    return bool((concepts(clause.words).all | telling(clause.words)) & profile.chief)


def keys_of(kind: str, words: frozenset[str]) -> frozenset[str]:
    return frozenset(f"{kind}:{word}" for word in words)


def _objecting(profile: Profile) -> list[Role]:
    return [role for role in _MEANINGS if role is not Role.OTHERS or profile.acts_on_requester]


def objection(clause: Clause, profile: Profile) -> float:
    return clause.chance(*_objecting(profile))


def _role_doubt(clause: Clause, role: Role, profile: Profile) -> Doubt:
    reason, why = _MEANINGS[role]
    is_plain = role is not Role.DIFFERENT and clause.chance(role) >= PLAIN
    if is_plain:
        return Doubt(Weight.PLAIN, reason, why, clause.text)
    return unexplained_remark(clause, profile)


def unexplained_remark(clause: Clause, profile: Profile) -> Doubt:
    # However faint, a sign of one of these is never taught away.
    is_teachable = clause.chance(*STOPS, Role.DAMAGE, Role.OTHERS) < 1 - PLAIN
    keys = keys_of("remark", telling(clause.words) - profile.words) if is_teachable else frozenset()
    return Doubt(Weight.UNEXPLAINED, "ambiguous", "is not explained", clause.text, keys)


def _topic_doubt(clause: Clause, profile: Profile) -> Doubt | None:
    """Whether a report, or a wish for a fix, is about some other thing or another kind of fault."""
    found = concepts(clause.words)
    # People call anything that is stuck "bloqueado". Only of an account does that name a kind of fault.
    idle = set() if profile.chief & {"account", "password"} else {"locked"}
    if clause.role is not Role.FIX and (states := found.states - profile.concepts.states - idle):
        return _unexplained(clause, "may be another kind of fault", "state", states)
    if not profile.names_its_target and (qualifiers := _qualifiers(clause, profile)):
        return _unexplained(clause, "may be about another thing of the same kind", "thing", qualifiers)
    is_by_its_noun_alone = CODE in clause.words and not found.related & profile.concepts.all
    if is_on_topic(clause, profile) and not is_by_its_noun_alone:
        return None
    if doubt := _other_thing(clause, profile):
        return doubt
    is_about_a_thing = clause.chance(Role.FAULT) >= PLAIN and len(clause.words) <= SHORT and CODE not in clause.words
    if is_about_a_thing and (unknown := _unknown_nouns(clause, profile)):
        return _unexplained(clause, "may be about something else", "thing", unknown)
    return None


def _is_only_a_thing(clause: Clause) -> bool:
    return set(masked(clause.words)) - clause.language.articles - clause.language.links == {THING}


def _other_thing(clause: Clause, profile: Profile) -> Doubt | None:
    things = concepts(clause.words).topics - profile.explained
    if not things:
        return None
    return Doubt(Weight.UNEXPLAINED, "asks_more", "is about something else", clause.text, keys_of("thing", things))


def _unexplained(clause: Clause, why: str, kind: str, words: frozenset[str]) -> Doubt:
    return Doubt(Weight.UNEXPLAINED, "ambiguous", why, clause.text, keys_of(kind, words))


def _unknown_nouns(clause: Clause, profile: Profile) -> frozenset[str]:
    """Those that neither the language files nor the runbook have, even allowing for a slip of the finger."""
    after_article = (word for before, word in pairwise(clause.words) if before in clause.language.articles)
    unknown = telling(word for word in after_article if not is_known(word))
    return frozenset(word for word in unknown if not get_close_matches(word, profile.words, 1, 0.85))


def _qualifiers(clause: Clause, profile: Profile) -> frozenset[str]:
    """The "portal de nómina" is not the "portal de proveedores", and no parameter would show it."""
    words, language, found = clause.words, clause.language, set[str]()
    things = list(phrases_in(words, glossary().things))
    for start, end, concept in things:
        if concept not in profile.chief:
            continue
        after = end
        while after < len(words) and (
            words[after] in language.links or (after > end and words[after] in language.articles)
        ):
            after += 1
        beside = {other for first, last, other in things if first == after or last == start}
        found |= beside - profile.concepts.all - EVERYDAY
        if end < after < len(words) and not is_known(words[after]):
            found.add(singular(words[after]))
    return frozenset(found) - profile.words
