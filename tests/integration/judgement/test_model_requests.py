"""A model's verdict on a request, through the real SDK and all of the judge's checks."""

import pytest

from console.evaluation.pack_share import PACKS
from judgement.judge import Judge
from practice.model import ScriptedModel, verdict
from shared.case import Case
from shared.project.runbook import load_runbooks
from shared.settings import Settings
from shared.verdict import Evidence, Referral, Repair, Usage
from tests.eval.labelled import FixedEvidence

GRANTED = {"person": ["Luis Vega"], "groups": ["carpeta de Compras"]}


@pytest.mark.parametrize(
    ("person", "expected"),
    [
        ("Luis Vega", Repair(runbook="grant-access", params=GRANTED, confidence=0.95)),
        ("Eva Gil", Referral(reason="ambiguous")),
    ],
)
def test_a_model_can_choose_a_request_but_not_for_somebody_else(monkeypatch, store, alerts, person, expected):
    params = {"person": person, "groups": "Compras"}
    answer = verdict(decision="runbook", runbook="grant-access", quote="Denle acceso", params=params)
    case = Case(
        id=1, number="1", requester="ana@example.org", description="Denle acceso a Luis Vega a la carpeta de Compras"
    )
    with ScriptedModel(answer) as model:
        for name, value in model.environment().items():
            monkeypatch.setenv(name, value)
        runbooks = load_runbooks(PACKS / "directory/runbooks")
        judge = Judge(Settings(), store, runbooks, None, alerts, retriever=FixedEvidence(Evidence()))

        assert judge.judge(case, Usage())[0] == expected
