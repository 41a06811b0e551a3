"""What the transformer learns from: the tickets as written, and others put together from their clauses."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from judgement.offline.bearing import LABELS
from judgement.offline.profile import Profile
from judgement.offline.ranking import Ranking
from judgement.offline.transformer.network import wording
from judgement.offline.transformer.passage import Passage
from judgement.offline.weighing import CutCase
from judgement.offline.wording import Concepts, concepts
from judgement.sentences.meanings import Array
from judgement.sentences.roles import OBJECTIONS, Role
from training.lines import HARMLESS, REPORT, Line, Roles, labelled_lines
from training.tickets import DEVELOPMENT, Ticket, roles_of

DEVELOPMENT_PASSES = 2
RIVALS = 3
"""A ticket is also read beside so many of its desk's other runbooks: those that rank best."""
LINES, RECOMBINED = 0.12, 0.4
"""The shares of the labelled lines, and of the tickets in other company, that one pass draws."""
_BESIDE_A_RIVAL: dict[Roles, Roles] = {REPORT: (Role.MORE, Role.DIFFERENT), HARMLESS: (Role.CONTEXT, *OBJECTIONS)}
"""There a ticket's report is something else, and the rest may or may not be harmless."""


class View(NamedTuple):
    """An example beside one runbook."""

    runbook: Array
    relations: Array
    roles: list[Roles]
    likeness: float = 0


class Example(NamedTuple):
    tokens: NDArray[np.int64]
    words: Array
    clause_of: NDArray[np.int64]
    views: list[View]
    """Beside its own runbook first."""
    is_covered: bool = True
    """Whether that runbook is the one that it is about. If not, none is."""


class Marked(NamedTuple):
    """One clause of an example, beside its own runbook."""

    tokens: NDArray[np.int64]
    words: Array
    relations: Array
    roles: Roles


class Text(NamedTuple):
    profile: Profile
    subject: list[Marked]
    body: list[Marked]


class Examples:
    def __init__(self, tickets: Sequence[Ticket]) -> None:
        self._random = Random(0)
        self._whole, self._texts = list[Example](), list[Text]()
        self._reports: dict[Profile, list[Text]] = defaultdict(list)
        for runbooks, own in _by_desk(tickets):
            ranking = Ranking(runbooks)
            for ticket in own:
                self._add(ticket, runbooks, ranking)
        self._nearest: dict[Concepts, list[Profile]] = {}
        self._lines = labelled_lines()

    def draw(self) -> list[Example]:
        """The examples for one pass."""
        texts = self._random.sample(self._texts, int(RECOMBINED * len(self._texts)))
        lines = map(self._beside_some_runbook, self._random.sample(self._lines, int(LINES * len(self._lines))))
        made = [
            *((each.profile, self._recombined(each)) for each in texts),
            *((each.profile, self._in_a_report(each.profile, each.body)) for each in lines),
        ]
        return self._whole + [_put_together(profile, clauses) for profile, clauses in made if clauses]

    def _add(self, ticket: Ticket, runbooks: dict[str, Profile], ranking: Ranking) -> None:
        case = CutCase(ticket.case())
        if not case.clauses:
            return
        passage, scores = Passage(case.body, case.subject), ranking.scores(case.words, case.own_text)
        own, *rivals = sorted(scores, key=lambda name: name != ticket.runbook)[: RIVALS + 1]
        roles: list[Roles] = [(each,) for each in roles_of(case.clauses, ticket.marked)]
        elsewhere = [_BESIDE_A_RIVAL.get(each, LABELS) for each in roles]
        views = [
            _view(passage, runbooks[name], roles if name == own else elsewhere, scores[name]) for name in (own, *rivals)
        ]
        example = Example(passage.tokens, passage.alone(), passage.clause_of, views, own == ticket.runbook)
        clauses, split = _taken_apart(example), len(case.subject)
        text = Text(runbooks[own], clauses[:split], clauses[split:])
        self._whole += [example] * (DEVELOPMENT_PASSES if ticket.writer == DEVELOPMENT else 1)
        self._texts.append(text)
        if ticket.is_report:
            self._reports[text.profile].append(text)

    def _beside_some_runbook(self, line: Line) -> Text:
        """The lines name no runbook, so each is given one that is about the things that it speaks of."""
        reports = [clause for clause, roles in line if roles == REPORT]
        telling = reports or [clause for clause, roles in line if roles != (Role.MORE,)]
        named = concepts([word for each in telling for word in each.words])
        if named not in self._nearest:
            fits = {each: _fit(named, each) for each in self._reports}
            best = max(fits.values())
            self._nearest[named] = [each for each, fit in fits.items() if fit == best]
        profile, passage = self._random.choice(self._nearest[named]), Passage([clause for clause, _ in line])
        view = _view(passage, profile, [roles for _, roles in line])
        return Text(profile, [], _taken_apart(Example(passage.tokens, passage.alone(), passage.clause_of, [view])))

    def _recombined(self, text: Text) -> list[Marked]:
        """Part of a ticket, or its remarks beside another's report, so that each clause is met in other company."""
        if self._random.random() < 0.5 or text.profile not in self._reports:
            share = self._random.uniform(0.1, 0.7)
            clauses = text.subject + text.body
            return [each for each in clauses if each.roles != HARMLESS or self._random.random() < share]
        start = self._random.randrange(max(len(text.body), 1))
        remarks = [each for each in text.body if each.roles[0] in OBJECTIONS] or text.body[start : start + 3]
        return self._in_a_report(text.profile, remarks)

    def _in_a_report(self, profile: Profile, remarks: list[Marked]) -> list[Marked]:
        """Now and then they stand alone, as text that is set aside does."""
        host = self._random.choice(self._reports[profile])
        if any(each.roles == REPORT for each in remarks) or self._random.random() < 0.15:
            return [each for each in host.subject if each.roles == HARMLESS] + remarks
        body = [each for each in host.body if each.roles == REPORT or self._random.random() < 0.2][:4]
        return host.subject + (body + remarks if self._random.random() < 0.8 else remarks + body)


def _by_desk(tickets: Sequence[Ticket]) -> list[tuple[dict[str, Profile], list[Ticket]]]:
    desks = defaultdict(list)
    for each in tickets:
        desks[each.writer, each.desk].append(each)
    return [({name: Profile(each) for name, each in own[0].runbooks.items()}, own) for own in desks.values()]


def _view(passage: Passage, profile: Profile, roles: list[Roles], likeness: float = 0) -> View:
    return View(wording(profile), passage.beside(profile), roles, likeness)


def _taken_apart(example: Example) -> list[Marked]:
    starts, own = np.flatnonzero(np.diff(example.clause_of)) + 1, example.views[0]
    tokens = np.split(example.tokens, starts)
    words, relations = np.split(example.words, starts), np.split(own.relations, starts)
    return [Marked(*each) for each in zip(tokens, words, relations, own.roles, strict=True)]


def _put_together(profile: Profile, clauses: Sequence[Marked]) -> Example:
    view = View(wording(profile), np.vstack([each.relations for each in clauses]), [each.roles for each in clauses])
    return Example(
        tokens=np.concatenate([each.tokens for each in clauses]),
        words=np.vstack([each.words for each in clauses]),
        clause_of=np.repeat(np.arange(len(clauses)), [len(each.tokens) for each in clauses]),
        views=[view],
    )


def _fit(named: Concepts, profile: Profile) -> int:
    shared = 2 * len(named.topics & profile.chief) + len(named.all & profile.concepts.all)
    return shared - 2 * len(named.states ^ profile.state)
