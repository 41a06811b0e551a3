"""Fitting the case model and its limit, on tickets that the transformer was not trained on."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from judgement.judge import Judge
from judgement.offline.bearing import Bearing, CaseModel, Model, Signs, is_short
from judgement.offline.network import Runs
from judgement.offline.profile import Profile
from judgement.offline.ranking import Ranking
from judgement.offline.transformer.network import Transformer
from judgement.offline.weighing import CutCase, ReadCase
from shared.runtime.alerts import Alerts
from shared.settings import Settings
from shared.verdict import Repair, Usage, Verdict
from training.tickets import Ticket

MOST_ACTED_ON = 0.012
"""The share of the near misses that the limit may let through."""
_UNFITTED = CaseModel(weights=Signs(*[0] * len(Signs._fields)), most_odds=0)


class Judged(NamedTuple):
    ticket: Ticket
    verdict: Verdict
    is_short: bool
    odds: float
    """Against the runbook that was acted on, if one was."""


def case_model(transformer: Transformer, unseen: Sequence[Ticket]) -> CaseModel:
    lenient = CaseModel(weights=_weights(transformer, unseen), most_odds=math.inf)
    near_misses = judged([each for each in unseen if not each.is_report], Model(transformer, lenient))
    return CaseModel(weights=lenient.weights, most_odds=_limit([each.odds for each in near_misses]))


def judged(tickets: Sequence[Ticket], model: Model) -> Iterator[Judged]:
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
    profile = Profile(ticket.runbooks[runbook])
    return ReadCase(ticket.case(), model, Ranking({runbook: profile})).beside(profile)


def _weights(transformer: Transformer, unseen: Sequence[Ticket]) -> Signs:
    """Logistic regression, in which a case's odds are the sum of its clauses'."""
    read = [
        (bearings, not ticket.is_report)
        for ticket in unseen
        if ticket.runbook in ticket.runbooks
        and (bearings := _bearings(ticket, ticket.runbook, Model(transformer, _UNFITTED)))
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
