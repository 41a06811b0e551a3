"""Health must hold after a fix, and a proof serves nobody once the fault has been seen again."""

import time
from datetime import datetime
from pathlib import Path

import pytest

from shared.project.runbook import load_runbooks
from tests.waiting import until

# The probe plays the lines of a script, and then stays with the last.
SCRIPTED = 'head -n 1 "site/$1"; [ "$(wc -l < "site/$1")" -le 1 ] || sed -i 1d "site/$1"'
# After its restart the service lives for 1.5 s. They count from the first probe, which may come late.
SHORT_LIVED = """if [ ! -e "site/$1.restarts" ]; then echo stopped
elif [ ! -e since ]; then date +%s%N > since; echo running
elif [ $(($(date +%s%N) - $(cat since))) -lt 1500000000 ]; then echo running
else echo stopped; fi"""


def test_a_service_that_dies_soon_after_its_restart_is_not_proved(rig):
    rig.tool("status", SHORT_LIVED)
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


def test_a_proof_is_shared_no_more_once_a_probe_has_seen_the_fault_again(rig):
    rig.start().service("IMP-1")
    before = time.time()
    rig.repair("1")
    rig.service("IMP-1")
    assert rig.repair("1", probe_only=True).outcome == "faulty"
    rig.service("IMP-1", "running")

    assert rig.repair("2", first_seen=before).outcome == "healthy"


def test_a_probe_alone_does_not_refresh_a_proof_once_the_fault_has_been_seen_again(rig):
    rig.start().service("IMP-1")
    rig.repair("1")
    assert rig.repair("1", probe_only=True).outcome == "healthy"
    rig.service("IMP-1")
    rig.repair("2", probe_only=True)
    rig.service("IMP-1", "running")

    assert rig.repair("1", probe_only=True).outcome == "cooling"


def test_a_case_whose_probe_was_running_when_another_saw_the_fault_again_is_not_proved(rig):
    # The first probe after `.slow` appears waits for `.go`, and the others pass it.
    rig.tool(
        "status",
        'if rm "site/$1.slow" 2>/dev/null; then until [ -e "site/$1.go" ]; do sleep 0.02; done; fi; cat "site/$1"',
        about="read_only = true",
    )
    rig.start().service("IMP-1")
    before = time.time()
    rig.repair("1")
    rig.service("IMP-1", "stopped", "slow")
    waiting = rig.open("2", first_seen=before)
    until(lambda: not Path("site/IMP-1.slow").exists())

    assert rig.repair("3").outcome == "cooling"
    rig.service("IMP-1", "running", "go")

    assert rig.finish(*waiting).outcome == "healthy"
