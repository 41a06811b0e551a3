"""Files that are edited under a running gateway."""

from pathlib import Path

import pytest

from console.views.catalogue import ProjectFiles
from gateway import edits
from practice.model import call
from tests.integration.gateway.rig import RESTART
from tests.waiting import until


@pytest.fixture(autouse=True)
def quick_looks(monkeypatch):
    monkeypatch.setattr(edits, "LOOK_EVERY_SECONDS", 0.05)


def taken_up(rig, edit):
    """Makes the edit, and waits for the gateway to have it. A new runbook, written last, shows when that is."""
    mark = f"mark-{len(rig.client.state().runbooks)}"
    edit()
    rig.runbook(mark)
    until(lambda: mark in rig.client.state().runbooks)


def test_a_broken_edit_is_told_and_the_last_good_runbook_still_repairs(rig, alerts):
    rig.service("IMP-1")
    rig.start().runbook("printer", fix="reboot")

    told = until(lambda: rig.client.state().broken_edit)

    assert told == "runbooks/printer.toml: fix.0.tool: no manifest in tools/ is named reboot"
    assert rig.repair("1").outcome == "proved"
    assert [(kind, told in message) for kind, message in until(lambda: alerts)] == [("broken_edit", True)]
    taken_up(rig, lambda: rig.tool("reboot", RESTART))
    rig.service("IMP-2")
    assert "reboot" in [step.tool for step in rig.repair("2", "IMP-2").steps]
    assert not rig.client.state().broken_edit


def test_the_console_shows_the_runbook_that_the_gateway_would_run(rig, alerts):
    files = ProjectFiles(rig.start().client)

    def shown():
        catalogue = files.catalogue()
        return catalogue.runbooks["printer"].fix[0].tool, bool(catalogue.trouble)

    assert shown() == ("restart", False)
    rig.runbook("printer", fix="reboot")
    until(lambda: rig.client.state().broken_edit)
    assert shown() == ("restart", True)
    taken_up(rig, lambda: rig.tool("reboot", RESTART))
    assert shown() == ("reboot", False)


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_repair_in_flight_ends_as_it_began(rig, is_deleted):
    rig.service("IMP-1")
    key, request = rig.start().open("1")
    rig.ticket(key, request)

    def edit():
        rig.tool("wipe", "touch wiped")
        Path("runbooks/printer.toml").unlink() if is_deleted else rig.runbook("printer", fix="wipe")

    taken_up(rig, edit)
    result = rig.finish(key, request)

    assert (result.outcome, len(rig.restarts("IMP-1")), Path("wiped").exists()) == ("proved", 1, False)


def test_an_approval_does_not_cover_a_tool_that_was_edited_after_it(rig):
    rig.service("DB-1")
    first = rig.start().repair("1", "DB-1", "database")
    rig.client.approve(first.approval)

    taken_up(rig, lambda: rig.tool("failover", RESTART, about='risk_tier = "high"', more='env = { FORCE = "1" }'))
    second = rig.repair("1", "DB-1", "database")

    assert (second.outcome, rig.restarts("DB-1")) == ("needs_approval", [])
    assert second.approval != first.approval


def test_an_agents_wide_denial_covers_a_tool_that_is_added_later(rig, model):
    rig.agent(body="policy p { allow: true\n deny: execute_code }")
    model.script.append(call("later", {"name": "IMP-1"}))

    taken_up(rig.start(), lambda: rig.tool("later", "touch ran"))

    assert [run["succeeded"] for run in rig.post().json()["tool_runs"]] == [False]
    assert not Path("ran").exists()
