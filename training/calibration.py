"""Fitting the case model and its limit, on tickets that the network which reads them was not trained on."""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from judgement.judge import Judge
from judgement.offline.bearing import Bearing, CaseModel, Model, Signs, is_short
from judgement.offline.network import Network, Runs
from judgement.offline.profile import Profile
from judgement.offline.weighing import CutCase, ReadCase
from shared.runtime.alerts import Alerts
from shared.settings import Settings
from shared.verdict import Repair, Usage, Verdict
from training.tickets import Ticket

MOST_ACTED_ON = 0.016
"""The share of the near misses, among short tickets and among long ones, that the limit may let through."""
_UNFITTED = CaseModel(weights=Signs(*[0] * len(Signs._fields)), most_odds=0)


class Fold(NamedTuple):
    network: Network
    unseen: Sequence[Ticket]


class Judged(NamedTuple):
    ticket: Ticket
    verdict: Verdict
    is_short: bool
    odds: float
    """Against the runbook that was acted on, if one was."""


class Calibration:
    def __init__(self, folds: Sequence[Fold]) -> None:
        self._folds, self._weights = folds, _weights(folds)
        lenient = CaseModel(weights=self._weights, most_odds=math.inf)
        self._near_misses = [
            result
            for network, unseen in folds
            for result in _judged([each for each in unseen if not each.is_report], Model(network, lenient))
        ]

    def case_model(self, without: Collection[str] = ()) -> CaseModel:
        """With its limit set by the near misses of all but these writers."""
        near_misses = [each for each in self._near_misses if each.ticket.writer not in without]
        short = [each.odds for each in near_misses if each.is_short]
        long = [each.odds for each in near_misses if not each.is_short]
        return CaseModel(weights=self._weights, most_odds=min(_limit(short), _limit(long)))

    def cross_validated(self) -> Iterator[Judged]:
        """Each ticket under a network and a limit that owe nothing to its writer."""
        for network, unseen in self._folds:
            yield from _judged(unseen, Model(network, self.case_model(without={each.writer for each in unseen})))


def _judged(tickets: Sequence[Ticket], model: Model) -> Iterator[Judged]:
    """Each ticket's verdict by the whole path of judgement, screens included."""
    settings = Settings.model_validate({"model": {"provider": "offline"}})
    with patch("judgement.offline.engine.shipped", return_value=model):
        desks = {(each.writer, each.desk): each.runbooks for each in tickets}
        judges = {desk: Judge(settings, None, books, None, Alerts(settings)) for desk, books in desks.items()}
    for ticket in tickets:
        verdict, _ = judges[ticket.writer, ticket.desk].judge(ticket.case(), Usage())
        odds = math.inf
        if isinstance(verdict, Repair):
            odds = sum(map(model.odds, _bearings(ticket, verdict.runbook, model)))
        yield Judged(ticket, verdict, is_short(CutCase(ticket.case()).clauses), odds)


def _limit(odds: Sequence[float]) -> float:
    """Just under the odds of the first near miss too many."""
    return round(0.99 * sorted(odds)[int(MOST_ACTED_ON * len(odds))], 4)


def _bearings(ticket: Ticket, runbook: str, model: Model) -> list[Bearing]:
    return ReadCase(ticket.case(), model).beside(Profile(ticket.runbooks[runbook]))


def _weights(folds: Sequence[Fold]) -> Signs:
    """Logistic regression, in which a case's odds are the sum of its clauses'."""
    read = [
        (bearings, not ticket.is_report)
        for network, unseen in folds
        for ticket in unseen
        if ticket.runbook in ticket.runbooks
        and (bearings := _bearings(ticket, ticket.runbook, Model(network, _UNFITTED)))
    ]
    signs = np.array([each.signs for bearings, _ in read for each in bearings])
    cases, is_near = Runs([len(bearings) for bearings, _ in read]), np.array([near for _, near in read])

    def loss_and_slope(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        odds = np.exp(signs @ weights)
        totals = cases.total(odds)
        errors = (expit(np.log(totals)) - is_near) / totals
        loss = np.log1p(totals) - is_near * np.log(totals)
        return loss.mean(), signs.T @ (errors[cases.run_of] * odds) / len(totals)

    return Signs(*minimize(loss_and_slope, np.zeros(signs.shape[1]), jac=True, method="L-BFGS-B").x.round(3).tolist())
