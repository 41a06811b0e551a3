"""What speaks against running a runbook, clause by clause."""

from dataclasses import dataclass
from enum import IntEnum

from judgement.offline.bearing import Bearing
from judgement.offline.profile import Profile
from judgement.offline.wording import concepts, telling
from judgement.sentences.reading import Clause
from judgement.sentences.roles import OBJECTIONS, STOPS, Role
from shared.verdict import Reason

DOUBTFUL = 0.5
"""The chance from which a clause more likely has a role than not."""
PLAIN = 0.8
"""The chance from which a clause plainly has a role."""
MAY_WANT_MORE = 0.35
"""The chance of a request or a second matter from which accepting the offer leaves the case open."""
_MORE = (Role.REQUEST, Role.MORE)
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


def doubt_about(bearing: Bearing, profile: Profile) -> Doubt:
    """For a clause that stands in the way. It is plain only if the network and the linear classifiers agree."""
    clause = bearing.clause
    role = max(OBJECTIONS, key=clause.chance)
    is_telling = role is not Role.DIFFERENT and (role is not Role.OTHERS or profile.acts_on_requester)
    if is_telling and clause.chance(role) >= PLAIN and bearing.objects >= DOUBTFUL:
        return Doubt(Weight.PLAIN, *_MEANINGS[role], clause.text)
    # However faint, a sign of one of these is never taught away.
    is_teachable = clause.chance(*STOPS, Role.DAMAGE, Role.OTHERS) < 1 - PLAIN
    keys = keys_of("remark", telling(clause.words) - profile.words) if is_teachable else frozenset()
    wants_more = (clause.chance(*_MORE) + sum(bearing.chances[each] for each in _MORE)) / 2
    if wants_more >= MAY_WANT_MORE:
        return Doubt(Weight.UNEXPLAINED, *_MEANINGS[Role.MORE], clause.text, keys)
    if bearing.objects >= DOUBTFUL and is_about_another_thing(clause, profile):
        return Doubt(Weight.UNEXPLAINED, "asks_more", "is about something else", clause.text, keys)
    return Doubt(Weight.UNEXPLAINED, "ambiguous", "is not explained", clause.text, keys)


def is_on_topic(clause: Clause, profile: Profile) -> bool:
    return bool((concepts(clause.words).all | telling(clause.words)) & profile.chief)


def is_about_another_thing(clause: Clause, profile: Profile) -> bool:
    return not is_on_topic(clause, profile) and bool(concepts(clause.words).topics - profile.explained)


def keys_of(kind: str, words: frozenset[str]) -> frozenset[str]:
    return frozenset(f"{kind}:{word}" for word in words)
