"""What the clause network learns from: the tickets as written, and others put together from their clauses."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from random import Random
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from judgement.offline.bearing import LABELS
from judgement.offline.inputs import clause_input
from judgement.offline.network import Input
from judgement.offline.profile import Profile
from judgement.offline.weighing import CutCase
from judgement.offline.wording import Concepts, concepts
from judgement.sentences.roles import OBJECTIONS, Role
from training.descent import Example
from training.lines import HARMLESS, REPORT, Line, Roles, labelled_lines
from training.tickets import Ticket, roles_of

T = TypeVar("T")
DEVELOPMENT = "development"
"""The folder of the cases that the tests hold the engine to. They are learned more closely than the rest."""
DEVELOPMENT_PASSES = 2
LINES, MISMATCHED = 0.15, 0.1
"""The shares of the labelled lines, and of the reports beside a wrong runbook, that one pass draws."""


class Marked(NamedTuple):
    seen: Input
    roles: Roles

    @property
    def objects(self) -> bool:
        return self.roles[0] in OBJECTIONS


class Text(NamedTuple):
    profile: Profile
    subject: list[Marked]
    body: list[Marked]

    @property
    def clauses(self) -> list[Marked]:
        return self.subject + self.body


class Examples:
    def __init__(self, tickets: Sequence[Ticket]) -> None:
        self._random = Random(0)
        self._profiles = {(each.desk, name): Profile(book) for each in tickets for name, book in each.runbooks.items()}
        self._natural, self._development = list[Text](), list[Text]()
        self._reports: dict[Profile, list[Text]] = defaultdict(list)
        for ticket in tickets:
            text = self._as_written(ticket)
            (self._development if ticket.writer == DEVELOPMENT else self._natural).append(text)
            if ticket.is_report:
                self._reports[text.profile].append(text)
        self._mismatched = [self._beside_another_runbook(each) for each in tickets if each.is_report]
        self._lines = [self._beside_some_runbook(each) for each in labelled_lines()]

    def draw(self, generator: Generator) -> list[Example]:
        """The examples for one pass."""
        self._random = Random(int(generator.integers(2**32)))
        whole = (*self._natural, *self._development * DEVELOPMENT_PASSES, *self._some(self._mismatched, MISMATCHED))
        texts = (
            *(each.clauses for each in whole),
            *map(self._recombined, self._natural),
            *(self._in_a_report(each.profile, each.body) for each in self._some(self._lines, LINES)),
        )
        return [_example(each) for each in texts if each]

    def _some(self, items: Sequence[T], share: float) -> list[T]:
        return self._random.sample(items, int(share * len(items)))

    def _as_written(self, ticket: Ticket) -> Text:
        profile = self._profiles.get((ticket.desk, ticket.runbook)) or self._another_profile(ticket)
        return _text(ticket, profile, {})

    def _beside_another_runbook(self, ticket: Ticket) -> Text:
        """There its report is something else, and the rest may or may not be harmless."""
        allowed: dict[Role, Roles] = {
            Role.FAULT: (Role.MORE, Role.DIFFERENT),
            Role.CONTEXT: (Role.CONTEXT, *OBJECTIONS),
        }
        return _text(ticket, self._another_profile(ticket), allowed)

    def _another_profile(self, ticket: Ticket) -> Profile:
        others = [name for name in ticket.runbooks if name != ticket.runbook]
        return self._profiles[ticket.desk, self._random.choice(others)]

    def _beside_some_runbook(self, line: Line) -> Text:
        """The lines name no runbook, so each is given one that is about the things that it speaks of."""
        reports = [clause for clause, roles in line if roles == REPORT]
        telling = reports or [clause for clause, roles in line if roles != (Role.MORE,)]
        named = concepts([word for each in telling for word in each.words])
        fits = {each: _fit(named, each) for each in self._reports}
        best = max(fits.values())
        profile = self._random.choice([each for each, fit in fits.items() if fit == best])
        return Text(profile, [], [Marked(clause_input(clause, profile), roles) for clause, roles in line])

    def _recombined(self, text: Text) -> list[Marked]:
        """Part of a ticket, or its remarks beside another's report, so that each clause is met in other company."""
        if self._random.random() < 0.5 or text.profile not in self._reports:
            share = self._random.uniform(0.1, 0.7)
            return [each for each in text.clauses if each.roles != HARMLESS or self._random.random() < share]
        start = self._random.randrange(max(len(text.body), 1))
        remarks = [each for each in text.body if each.objects] or text.body[start : start + 3]
        return self._in_a_report(text.profile, remarks)

    def _in_a_report(self, profile: Profile, remarks: list[Marked]) -> list[Marked]:
        """Now and then they stand alone, as text that is set aside does."""
        host = self._random.choice(self._reports[profile])
        if any(each.roles == REPORT for each in remarks) or self._random.random() < 0.15:
            return [each for each in host.subject if each.roles == HARMLESS] + remarks
        body = [each for each in host.body if each.roles == REPORT or self._random.random() < 0.2][:4]
        return host.subject + (body + remarks if self._random.random() < 0.8 else remarks + body)


def _text(ticket: Ticket, profile: Profile, allowed: Mapping[Role, Roles]) -> Text:
    """`allowed` gives the right labels for the marks that do not stand for themselves."""
    case = CutCase(ticket.case())
    split = len(case.subject)
    marked = [
        Marked(clause_input(clause, profile, in_subject=at < split), allowed.get(role, (role,)))
        for at, (clause, role) in enumerate(zip(case.clauses, roles_of(case.clauses, ticket.marked), strict=True))
    ]
    return Text(profile, marked[:split], marked[split:])


def _fit(named: Concepts, profile: Profile) -> int:
    shared = 2 * len(named.topics & profile.chief) + len(named.all & profile.concepts.all)
    return shared - 2 * len(named.states ^ profile.state)


def _example(text: Sequence[Marked]) -> Example:
    allowed = np.array([_views(each.roles) for each in text])
    return Example([each.seen for each in text], allowed, np.array([each.objects for each in text]))


@cache
def _views(roles: Roles) -> NDArray[np.bool_]:
    """Whether a clause objects matters more than just what it does, so each is learned apart."""
    sides = {role in OBJECTIONS for role in roles}
    return np.array([[(each in OBJECTIONS) in sides for each in LABELS], [each in roles for each in LABELS]])
