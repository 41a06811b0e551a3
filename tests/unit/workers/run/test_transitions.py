"""The table of a run's moves, the drawing of it in the docs, and the lease's own states."""

import re
from pathlib import Path

import pytest

from shared.run.lease import Lease
from shared.run.transitions import END, STAGES, TRANSITIONS, IllegalMoveError, Trigger
from tests.unit.workers.examples import NOW, run

ARCHITECTURE = Path(__file__).parents[4] / "docs/architecture.md"


def drawn_moves():
    diagram = ARCHITECTURE.read_text(encoding="utf-8").partition("stateDiagram-v2")[2].partition("```")[0]
    for source, target, triggers in re.findall(r"(\w+) --> (\S+): (.+)", diagram):
        for stage in STAGES if source == "any_stage" else [source]:
            for trigger in triggers.split(", "):
                yield stage, trigger, END if target == "[*]" else target


def test_the_docs_draw_exactly_the_table():
    assert sorted(drawn_moves()) == sorted((*move, target) for move, target in TRANSITIONS.items())


def test_a_run_goes_from_claim_to_its_end():
    working, stages = run(), []
    for trigger in (Trigger.CLAIMED, Trigger.JUDGED, Trigger.SOLVED, Trigger.WRITTEN):
        working.move(trigger, NOW)
        stages.append((working.stage, working.ended))

    assert stages == [("analyse", None), ("diagnose", None), ("resolve", None), ("resolve", NOW)]


@pytest.mark.parametrize("stage", [each for each in STAGES if each != "diagnose"])
def test_only_a_diagnosis_leads_to_resolve(stage):
    working = run(stage=stage)

    with pytest.raises(IllegalMoveError, match=f"`solved` cannot happen in `{stage}`"):
        working.move(Trigger.SOLVED, NOW)
    assert working.stage == stage


@pytest.mark.parametrize(
    ("before", "step", "after"),
    [
        ("none", Lease.require, "wanted"),
        ("held", Lease.require, "lost"),
        ("unsure", Lease.require, "lost"),
        ("released", Lease.require, "released"),
        ("none", Lease.abandon_claim, "unsure"),
        ("lost", Lease.abandon_claim, "lost"),
        ("held", Lease.end, "ended"),
        ("released", Lease.end, "released"),
    ],
)
def test_lease(before, step, after):
    lease = Lease(status=before)
    step(lease)

    assert lease.status == after
