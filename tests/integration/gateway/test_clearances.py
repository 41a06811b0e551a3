"""A fix starts only on the fleet's fresh word, and only at the gateway that knows what came before."""

import shutil
import signal
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from gateway.repairs import clearances, known_cases
from gateway.storage.journal import Journal
from shared.errors import UnavailableError
from shared.gateway.schemas import Clearance, ClearedFix
from tests.waiting import until


def test_no_fix_starts_until_it_is_cleared_and_a_withdrawal_frees_the_target(rig):
    rig.start().service("IMP-1")
    key, request = rig.open("1")
    rig.ticket(key, request)
    assert not rig.restarts("IMP-1")

    rig.client.withdraw(key)

    result = rig.repair("2")
    assert (result.outcome, result.shared_with, len(rig.restarts("IMP-1"))) == ("proved", None, 1)


def test_a_repair_that_nobody_clears_gives_its_target_up(rig, monkeypatch):
    rig.start().service("IMP-1", "stopped", "slow")
    with monkeypatch.context() as for_the_first:
        for_the_first.setattr(clearances, "PATIENCE_SECONDS", 0.1)
        key, _ = rig.open("1")
        Path("site/IMP-1.slow").unlink()
        until(lambda: not rig.server.services.invocations.pending(str(key)))

    result = rig.repair("2")
    assert (result.outcome, result.shared_with, len(rig.restarts("IMP-1"))) == ("proved", None, 1)


def test_a_clearance_that_sat_in_a_frozen_gateway_starts_nothing(rig):
    rig.spawn().service("IMP-1")
    key, request = rig.open("1")
    clearance = Clearance(ticket=rig.ticket(key, request), seconds=1)
    rig.process.send_signal(signal.SIGSTOP)
    threading.Timer(1.2, rig.process.send_signal, [signal.SIGCONT]).start()

    assert not rig.client.start(key, clearance)
    assert not rig.restarts("IMP-1")
    assert rig.finish(key, request).outcome == "proved"


def test_a_clearance_that_runs_out_during_a_slow_sync_starts_nothing(rig, monkeypatch):
    rig.start().service("IMP-1")
    key, request = rig.open("1")
    rig.ticket(key, request)
    sync = Journal.sync

    async def slow(journal):
        monkeypatch.setattr(clearances, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + 60))
        await sync(journal)

    monkeypatch.setattr(Journal, "sync", slow)
    assert rig.client.start(key, Clearance(ticket=rig.ticket(key, request), seconds=60))
    until(lambda: not rig.server.services.invocations.pending(str(key)))

    assert not rig.restarts("IMP-1")
    assert rig.client.unresolved() == []


def test_a_ticket_is_good_only_at_the_process_that_issued_it(rig):
    rig.spawn().service("IMP-1")
    key, request = rig.open("1")
    stale = rig.ticket(key, request)
    rig.stop()
    rig.start().ticket(key, request)

    assert not rig.client.start(key, Clearance(ticket=stale, seconds=600))
    rig.client.withdraw(key)


@pytest.mark.parametrize("restored", [True, False])
def test_a_gateway_that_lacks_the_record_of_a_fix_does_not_repeat_it(rig, alerts, restored):
    rig.runbook("printer", top="cooldown_minutes = 0")
    rig.start().service("IMP-1", "stopped", "broken")
    rig.stop()
    shutil.copytree(".kleefleet", "backup")
    key, request = rig.start().open("1")
    first = rig.ticket(key, request)
    assert rig.finish(key, request).outcome == "failed"
    rig.stop()
    if restored:
        shutil.rmtree(".kleefleet")
        shutil.move("backup", ".kleefleet")
    second = rig.start().open("2")

    earlier = [ClearedFix(invocation=str(key), boot=first.boot, age=0)]
    assert rig.client.start(second[0], Clearance(ticket=rig.ticket(*second), seconds=60, earlier=earlier))

    expected = ("unknown", 1, ["gateway_changed", "unresolved"]) if restored else ("failed", 2, [])
    assert (rig.finish(*second).outcome, len(rig.restarts("IMP-1")), [kind for kind, _ in alerts]) == expected
    assert rig.repair("3").outcome == ("unknown" if restored else "recurring")


def test_a_stopping_gateway_says_that_it_started_nothing(rig):
    rig.start().service("IMP-1")
    key, request = rig.open("1")
    ticket = rig.ticket(key, request)
    rig.server.services.shutdown.begun = True

    assert not rig.client.start(key, Clearance(ticket=ticket, seconds=60))
    with pytest.raises(UnavailableError):
        rig.finish(key, request)


def test_a_fix_that_the_fleet_never_accounts_for_is_alerted_once(rig, alerts, monkeypatch):
    rig.start()
    for name in ("IMP-1", "IMP-2"):
        rig.service(name)
    written = rig.repair("1", "IMP-1")
    lost = rig.repair("2", "IMP-2")
    rig.client.report_recorded("1", written.fixed_in)
    rig.client.report_recorded("another case", lost.fixed_in)
    monkeypatch.setattr(known_cases, "UNRECORDED_SECONDS", 0)

    until(lambda: rig.start() and alerts)
    rig.start().client.state()

    ((kind, message),) = alerts
    assert (kind, message.endswith("shows it: case 2: restart(IMP-2).")) == ("unrecorded_fix", True)


def test_nothing_of_an_earlier_case_serves_another_with_its_number(rig):
    rig.start().service("BD-1")
    rig.repair("1", "BD-1", "database", filed=1000)
    rig.client.approve(rig.client.approvals("1")[0].id)

    result = rig.repair("1", "BD-1", "database", filed=2000)

    assert (result.outcome, rig.restarts("BD-1")) == ("needs_approval", [])
    assert [each.status for each in rig.client.approvals("1")] == ["pending"]
