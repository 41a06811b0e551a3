"""Health must hold after a fix, and a proof serves nobody once the fault has been seen again."""

import time
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.repairs.proving import hold_schedule
from shared.project.runbook import load_runbooks
from tests.integration.gateway.rig import RESTART

# The probe plays the lines of a script, and then stays with the last.
SCRIPTED = 'head -n 1 "site/$1"; [ "$(wc -l < "site/$1")" -le 1 ] || sed -i 1d "site/$1"'


def test_a_service_that_dies_soon_after_its_restart_is_not_proved(rig):
    rig.tool("restart", f'{RESTART}\ndate +%s%N > "site/$1.since"')
    since = '$(cat "site/$1.since" 2>/dev/null || echo 0)'
    rig.tool("status", f"[ $(($(date +%s%N) - {since})) -lt 1500000000 ] && echo running || echo stopped")
    rig.runbook("printer", settle=600, hold=5)

    result = rig.start().repair("1")

    assert (result.outcome, result.steps[-1].saw) == ("failed", "faulty")


@pytest.mark.parametrize(
    "after",
    ["running stopped", "running running stopped", "stopped stopped running stopped", "running starting"],
)
def test_one_relapse_is_final_however_long_the_service_may_settle(rig, after):
    rig.tool("status", SCRIPTED)
    rig.tool("restart", "true")
    rig.runbook("printer", settle=600)
    rig.start().service("IMP-1", "\n".join(["stopped", *after.split(), "running", ""]))

    result = rig.repair("1")

    assert (result.outcome, result.detail) == ("failed", "it turned healthy, and did not stay so")
    assert [step.output.strip() for step in result.steps[2:]] == after.split()


def test_health_is_watched_for_the_whole_hold(rig):
    rig.runbook("printer", hold=1.5)
    rig.start().service("IMP-1")

    result = rig.repair("1")

    first, *_, last = (datetime.fromisoformat(step.at) for step in result.steps[2:])
    assert result.is_proof
    assert (last - first).total_seconds() >= 1.5


def test_a_runbook_holds_for_five_seconds_unless_it_says_otherwise(rig):
    text = Path("runbooks/printer.toml").read_text()
    rig.write("runbooks/printer.toml", text.replace("hold_seconds = 0", ""))

    assert load_runbooks()["printer"].probe.hold_seconds == 5


@given(st.floats(0, 600))
def test_a_hold_has_three_probes_or_more_and_ends_on_time(seconds):
    later = hold_schedule(seconds)

    assert 2 <= len(later) < 20
    assert later[-1] == pytest.approx(seconds)


def test_a_proof_is_shared_no_more_once_a_probe_has_seen_the_fault_again(rig):
    rig.start().service("IMP-1")
    before = time.time()
    rig.repair("1")
    rig.service("IMP-1")
    assert rig.repair("1", probe_only=True).outcome == "faulty"
    rig.service("IMP-1", "running")

    assert rig.repair("2", first_seen=before).outcome == "healthy"
