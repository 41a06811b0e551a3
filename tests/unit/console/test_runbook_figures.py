"""What a runbook's page says of it."""

import pytest

from console.packs.install import add_pack
from console.views.catalogue import ProjectFiles
from shared.case import Row
from shared.gateway.schemas import Audit, RepairResult, ToolRun
from shared.run.attempts import Terms
from shared.run.card import Card, card_after
from shared.run.conclusion import RunConclusion
from shared.run.offers import Answer
from shared.run.record import CaseState, Entry, Run
from shared.run.repairs import Repairs


@pytest.mark.parametrize(("choice", "is_accepted"), [("run", True), ("decline", False), (None, False)])
def test_an_offer_is_accepted_by_an_answer_and_not_by_another_case_s_repair(choice, is_accepted):
    entry = Entry(row=Row(id=7, number="2026-000007", subject="Sin intranet"), first_seen=0)
    offered = Card(id=7, number="2026-000007", state="offered", at=1, was_offered=True)
    fix = ToolRun(role="fix", tool="intranet_restart", args={}, ok=True, output="", at="2027-01-03T02:40:54Z")
    audit = Audit(run_id="r", path="p", public_key="k")
    run = Run(
        id="7-a",
        entry=entry,
        agent_id="w",
        started=2,
        terms=Terms(answer=Answer(offer="o", choice=choice, comments=0) if choice else None),
        conclusion=RunConclusion(ending="escalated", reason=""),
        repairs=Repairs(result=RepairResult(outcome="proved", steps=(fix,), audit=audit, shared_with="2026-000006")),
    )

    card = card_after(offered, run, None, CaseState(entry=entry, status="escalated", at=3, checked=3))

    assert card.was_accepted is is_accepted


def test_only_the_pack_s_unlock_is_shown_as_running_without_approval(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    add_pack("directory", tmp_path)
    catalogue = ProjectFiles(None).catalogue()

    assert [name for name, each in catalogue.runbooks.items() if catalogue.exempts_own_unlock(each)] == [
        "unlock-account"
    ]
