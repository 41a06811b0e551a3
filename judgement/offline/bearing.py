"""What each clause of a case is doing as regards one runbook, and which of them stand in its way.

"No queda espacio" reports one runbook's fault, and beside another it is a second matter.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from judgement.offline.profile import Profile
from judgement.offline.transformer.network import Opinion, Transformer
from judgement.offline.transformer.passage import Passage
from judgement.offline.transformer.vocabulary import WEIGHTS
from judgement.sentences.reading import Clause
from judgement.sentences.roles import OBJECTIONS, Role
from shared.frozen_model import FrozenModel

CASE_WEIGHTS = WEIGHTS / "cases.json"
LABELS = (Role.CONTEXT, Role.FAULT, *OBJECTIONS)
REPORTED = 0.5
"""The chance from which a clause is taken to report the runbook's fault."""
RESTATED = 0.25
"""The same for a clause that keeps to the runbook's own wording, and so has no words for another fault."""
LONGEST_SHORT = 25
"""The most words of a short case."""


class Signs(NamedTuple):
    """What a clause's odds of standing in the way are reckoned from. The case model has a weight for each."""

    constant: float
    by_network: float
    """The log-odds that it objects to this runbook."""
    by_roles: float
    """The same from the linear classifiers, which know no runbook and err in other places."""
    length: float
    company: float
    """Grows with the number of clauses. A rambling writer interjects, where a terse one adds nothing idly."""
    reports: float
    """The chance that it reports the fault."""


class CaseModel(FrozenModel):
    """Fitted by `training.calibration`, on tickets that the network had not seen."""

    weights: Signs
    most_odds: float
    """Of needing a person, for a case that is acted on."""
    digest: str = ""
    """Of the data that it and the network were trained on."""


@dataclass(frozen=True)
class Bearing:
    clause: Clause
    chances: dict[Role, float]
    signs: Signs
    is_symptom: bool
    """It says what one of the runbook's symptoms says, and so it is a report whatever it sounds like."""

    @property
    def reports(self) -> float:
        return 1 if self.is_symptom else self.chances[Role.FAULT]

    @property
    def objects(self) -> float:
        return 0 if self.is_symptom else sum(self.chances[role] for role in OBJECTIONS)


@dataclass(frozen=True)
class Model:
    transformer: Transformer
    case: CaseModel

    def bearings(self, profile: Profile, clauses: Sequence[Clause]) -> list[Bearing]:
        """For a text that is read apart from its case."""
        if not clauses:
            return []
        encoded = self.transformer.encode(Passage(clauses))
        return bearings_of(encoded.passage, profile, self.transformer.opinion(encoded, profile))

    def in_the_way(self, bearings: Sequence[Bearing]) -> list[Bearing]:
        """The fewest clauses without which the case would be safe to act on, worst first."""
        mildest_first = sorted(bearings, key=self.odds)
        passing = int((np.cumsum([self.odds(each) for each in mildest_first]) <= self.case.most_odds).sum())
        return mildest_first[passing:][::-1]

    def odds(self, bearing: Bearing) -> float:
        """Those of a case's clauses add up to the odds that it needs a person."""
        clause = bearing.clause
        if bearing.is_symptom or clause.is_stock_courtesy or clause.is_bare_plea:
            return 0
        return math.exp(np.dot(self.case.weights, bearing.signs))


def bearings_of(passage: Passage, profile: Profile, opinion: Opinion) -> list[Bearing]:
    found = []
    for clause, row in zip(passage.clauses, opinion.chances.tolist(), strict=True):
        chances = dict(zip(LABELS, row, strict=True))
        signs = Signs(
            constant=1,
            by_network=_log_odds(sum(chances[role] for role in OBJECTIONS)),
            by_roles=_log_odds(clause.chance(*OBJECTIONS)),
            length=math.log(min(len(clause.words), 12)),
            company=math.log(1 + len(passage.clauses)),
            reports=chances[Role.FAULT],
        )
        is_a_report = chances[Role.FAULT] >= RESTATED and clause.role in (Role.FAULT, Role.UNABLE)
        is_symptom = profile.is_symptom(clause) or (is_a_report and profile.has_the_words_of(clause))
        found.append(Bearing(clause, chances, signs, is_symptom))
    return found


def is_short(clauses: Sequence[Clause]) -> bool:
    return sum(len(each.words) for each in clauses) <= LONGEST_SHORT


@cache
def shipped() -> Model:
    return Model(Transformer(WEIGHTS), CaseModel.model_validate_json(CASE_WEIGHTS.read_bytes()))


def _log_odds(chance: float) -> float:
    return math.log((chance + 1e-4) / (1 - chance + 1e-4))
