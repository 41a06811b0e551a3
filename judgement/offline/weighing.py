"""One runbook weighed against the whole of a case: what reports its fault, its values, and every doubt."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from judgement.mail.messages import sort, staff_remarks
from judgement.offline.bearing import REPORTED, Bearing, Model, bearings_of, is_short
from judgement.offline.doubts import (
    DOUBTFUL,
    PLAIN,
    Doubt,
    Weight,
    doubt_about,
    is_about_another_thing,
    is_on_topic,
    keys_of,
)
from judgement.offline.intent import holds_back, remarks
from judgement.offline.profile import Profile
from judgement.offline.ranking import Ranking
from judgement.offline.set_aside import doubts_aside, doubts_below_the_sign_off
from judgement.offline.targets import further_targets
from judgement.offline.transformer.network import Encoded, Opinion
from judgement.offline.transformer.passage import Passage
from judgement.offline.wording import concepts, telling
from judgement.screens.behalf import about, is_outright_anothers, is_signed_by_another, shows_another
from judgement.screens.recovery_notices import reports_recovery
from judgement.sentences.holds import forbids
from judgement.sentences.reading import Clause, read
from judgement.sentences.roles import OBJECTIONS, STOPS, Role
from judgement.sentences.spelling import CODE
from shared.case import Case
from shared.text.plain import shorten
from shared.text.redaction import REDACTED_WORDS

MOST_CHARACTERS = 12_000
"""Of a requester's distinct own words. Nobody writes more than this about one plain fault."""
FOR_ANOTHER = 0.05
"""The chance of speaking for somebody else from which a clause keeps a runbook off the writer's own account."""
IN_PASSING = 0.01
"""The same chance, below which the other people whom a case mentions are only part of its story."""
OUT_OF_CONTEXT = 0.95
"""The chance from which a clause objects, though it passed in its story. Alone, many harmless ones look odd."""
CERTAIN, SECONDED = 0.9, 0.25
"""The chances, by the linear classifiers and the transformer, from which calling a case off leaves nothing to offer."""


class CutCase:
    """A case, with the requester's own words cut into clauses."""

    def __init__(self, case: Case) -> None:
        self.case, self.parts = case, sort(case)
        subject, description, *comments = (each.text for each in self.parts.messages)
        self.texts = [subject, description, *reversed(dict.fromkeys(reversed(comments)))]
        self.is_too_long = sum(map(len, self.texts)) > MOST_CHARACTERS
        self.subject = () if self.is_too_long else read(subject)
        self.body = () if self.is_too_long else tuple(clause for text in self.texts[1:] for clause in read(text))
        self.postscript = "\n".join(dict.fromkeys(each.postscript for each in self.parts.messages))
        self.own_text = "\n".join(self.texts)[:MOST_CHARACTERS]
        self.clauses = (*self.subject, *self.body)
        self.words = [word for clause in self.clauses for word in (*clause.words, ".")]


class ReadCase(CutCase):
    """The same, and what its clauses are doing beside each runbook that is asked about."""

    def __init__(self, case: Case, model: Model, ranking: Ranking) -> None:
        super().__init__(case)
        self.model, self.likeness = model, ranking.scores(self.words, self.own_text)
        self._opinions: dict[Profile, Opinion] = {}
        self._bearings: dict[Profile, list[Bearing]] = {}

    @cached_property
    def _encoded(self) -> Encoded | None:
        return self.model.transformer.encode(Passage(self.body, self.subject)) if self.clauses else None

    def fit(self, profile: Profile) -> float:
        """The log-odds that the case is about this runbook, against its being about none."""
        return self._opinion(self._encoded, profile).fit if self._encoded else -math.inf

    def beside(self, profile: Profile) -> list[Bearing]:
        if self._encoded and profile not in self._bearings:
            self._bearings[profile] = bearings_of(self._encoded.passage, profile, self._opinion(self._encoded, profile))
        return self._bearings.get(profile, [])

    def _opinion(self, encoded: Encoded, profile: Profile) -> Opinion:
        if profile not in self._opinions:
            self._opinions[profile] = self.model.transformer.opinion(encoded, profile, self.likeness[profile.name])
        return self._opinions[profile]

    def chance_of_report(self, profile: Profile) -> float:
        return max((each.reports for each in self.beside(profile)), default=0)


@dataclass(frozen=True)
class Weighed:
    params: dict[str, str]
    missing: tuple[str, ...]
    reports: tuple[Clause, ...]
    doubts: tuple[Doubt, ...]


def weigh(reading: ReadCase, profile: Profile, chosen: Mapping[str, str] | None = None) -> Weighed:
    """`chosen` are the values that a model picked, if one did."""
    bearings = reading.beside(profile)
    reports = tuple(each.clause for each in bearings if each.reports >= REPORTED)
    values = _values(reading, profile, reports)
    params = {name: each[0] for name, each in values.items() if each}
    described = any(each.reports >= REPORTED for each in bearings[len(reading.subject) :])
    doubts = [
        *_called_off(reading, profile),
        # These come early so that an offer for one of several targets says so first.
        *_about_the_values(values, profile),
        *further_targets(reading.texts, reading.clauses, profile),
        *(doubt_about(each, profile) for each in _objections(reading, profile)),
        *(() if reports else (_unreported(bearings, profile),)),
        *_about_the_case(reading, described=described),
        *doubts_aside(reading.parts.asides, reading.model, profile, chosen or params, described=described),
        *doubts_below_the_sign_off(reading.postscript, profile),
    ]
    if profile.acts_on_requester and _may_be_for_somebody_else(reading, profile):
        why = "the fault may be someone else's, and the runbook acts on the requester"
        # One click would mend the wrong person's account, so where the case says so there is no offer.
        says_so = any(each.clause.role is Role.OTHERS and each.objects >= DOUBTFUL for each in bearings)
        doubts.append(Doubt(Weight.STOP if says_so else Weight.PLAIN, "ambiguous", why))
    return Weighed(params, tuple(name for name in values if name not in params), reports, tuple(doubts))


def _values(reading: ReadCase, profile: Profile, reports: tuple[Clause, ...]) -> dict[str, list[str]]:
    """Each parameter's distinct values, those in a report first."""
    found: dict[str, list[str]] = {}
    for name, param in profile.runbook.params.items():
        if param.bind:
            found[name] = [reading.case.requester] if reading.case.requester else []
            continue
        named = list(dict.fromkeys(each.value for text in reading.texts for each in profile.values(param, text)))
        if len(named) > 1:
            reported = {each.value for clause in reports for each in profile.values(param, clause.text)}
            named.sort(key=lambda value: value not in reported)
        found[name] = named
    return found


def _objections(reading: ReadCase, profile: Profile) -> list[Bearing]:
    """In a story, "se mojó" may pass for small talk. So whatever may object is read again, beside the report alone."""
    bearings = reading.beside(profile)
    found = reading.model.in_the_way(bearings)
    if is_short(reading.clauses):
        return found
    doubted = {each.clause.text for each in found}
    report = max(bearings, key=lambda each: (is_on_topic(each.clause, profile), each.reports)).clause
    suspects = {each.clause.text: each.clause for each in bearings if _may_object(each, profile)}
    again = (reading.model.bearings(profile, [report, suspects[text]])[1] for text in suspects if text not in doubted)
    return found + [each for each in again if each.objects >= OUT_OF_CONTEXT]


def _may_object(bearing: Bearing, profile: Profile) -> bool:
    clause = bearing.clause
    if bearing.reports >= REPORTED:
        return is_about_another_thing(clause, profile)
    return clause.chance(*OBJECTIONS, Role.FAULT) >= DOUBTFUL


def _called_off(reading: ReadCase, profile: Profile) -> Iterator[Doubt]:
    """An order not to act, or a last word that the fault is gone or the case withdrawn."""
    if order := forbids("\n".join(reading.texts)):
        yield Doubt(Weight.STOP, "withdrawn", "says not to act", order)
    for bearing in reversed(reading.beside(profile)):
        clause = bearing.clause
        if clause.chance(Role.FAULT, Role.UNABLE, Role.FIX, Role.DIFFERENT) >= 1 - CERTAIN:
            return
        if CODE in clause.words and clause.role not in STOPS:  # As in "Listo, ya lo busqué: IMP-0042".
            return
        is_about_this = is_on_topic(clause, profile) or not concepts(clause.words).things
        if clause.chance(*STOPS) < CERTAIN or not is_about_this:
            continue
        if sum(bearing.chances[role] for role in STOPS) >= SECONDED:
            yield replace(doubt_about(bearing, profile), weight=Weight.STOP, reason="withdrawn")
        else:  # After a long story, the transformer may take two words for more of it.
            yield Doubt(Weight.PLAIN, "withdrawn", "may call the case off", clause.text)


def _unreported(bearings: Sequence[Bearing], profile: Profile) -> Doubt:
    """It is shown by the clause that is most like a report."""
    why = "nothing plainly reports the fault"
    if not bearings:
        return Doubt(Weight.PLAIN, "unreadable", why)
    best = max(bearings, key=lambda each: each.reports).clause
    return Doubt(
        Weight.UNEXPLAINED, "ambiguous", why, best.text, keys_of("report", telling(best.words) - profile.words)
    )


def _about_the_values(values: dict[str, list[str]], profile: Profile) -> Iterator[Doubt]:
    for name, each in values.items():
        if len(each) > 1:
            yield Doubt(Weight.UNEXPLAINED, "asks_more", f"names more than one {name}", ", ".join(each[:5]))
        if profile.runbook.params[name].bind and not each:
            yield Doubt(Weight.STOP, "ambiguous", "the desk does not say who the requester is")


def _about_the_case(reading: ReadCase, *, described: bool) -> Iterator[Doubt]:
    case, (_, description, *comments) = reading.case, reading.parts.messages
    if case.abridged:
        yield Doubt(Weight.STOP, "unreadable", "part of the case was left out for its size")
    if reports_recovery(case.subject, "\n".join((case.description, *(each.text for each in comments)))):
        yield Doubt(Weight.STOP, "withdrawn", "the case reports a recovery")
    # Where a passphrase ends is a guess, so words that followed it may have gone with it.
    if any(REDACTED_WORDS in each for each in reading.texts):
        yield Doubt(Weight.PLAIN, "ambiguous", "words were removed as a secret")
    if description.quoted and not described:
        yield Doubt(Weight.PLAIN, "ambiguous", "the details are in quoted mail")
    staff = "\n".join(dict.fromkeys(staff_remarks(case)))[-MOST_CHARACTERS:]
    if holds_back(staff) or any(each.chance(Role.SOLVED) >= PLAIN and not each.asks for each in read(staff)):
        yield Doubt(Weight.STOP, "withdrawn", "is a technician's word to wait, or that it is done", shorten(staff, 200))


def _may_be_for_somebody_else(reading: ReadCase, profile: Profile) -> bool:
    requester, parts, bearings = reading.case.requester, reading.parts, reading.beside(profile)
    signature = [each for each in parts.asides if each.kind == "signature"]
    if is_signed_by_another("\n".join(each.text for each in signature), requester):
        return True
    signed = [each.text for each in remarks(signature)]
    text = "\n".join((*(each.text for each in parts.messages), *signed))
    whose = "nobody named" if profile.lists(text) else about(text, requester)
    _, description, *_ = parts.messages
    if whose == "the writer":
        return False
    if description.quoted or whose == "nobody named":
        return bool(description.quoted)
    chance = max((each.chances[Role.OTHERS] for each in bearings), default=1)
    if chance >= FOR_ANOTHER or is_outright_anothers(text, requester):
        return True
    if chance < IN_PASSING and not signed and not is_short(reading.clauses):
        return False
    # In a story, bosses and colleagues come and go. In a few words, whoever is named is the point.
    telling = (each.clause.text for each in bearings if each.chances[Role.CONTEXT] < PLAIN)
    return shows_another(text if is_short(reading.clauses) else ". ".join((*telling, *signed)), requester)
