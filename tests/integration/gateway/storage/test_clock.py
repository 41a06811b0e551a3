"""A machine whose clock is wrong or jumps, while the gateway runs or while it is down."""

import asyncio
import time
from contextlib import closing
from pathlib import Path
from uuid import uuid4

import pytest

from gateway.recovery import prune
from gateway.storage import clock
from gateway.storage.db import Database

HOUR, DAY = 3600, 86_400
YEAR = 365 * DAY
STATE = Path(".kleefleet")


class Machine:
    """The date, the seconds since boot, and the boot itself, as the gateway sees them."""

    def __init__(self, monkeypatch):
        self.error = self.skipped = self.boots = 0
        date, steady = time.time, clock.steady_seconds
        monkeypatch.setattr(time, "time", lambda: date() + self.skipped + self.error)
        monkeypatch.setattr(clock, "steady_seconds", lambda: steady() + self.skipped)
        monkeypatch.setattr(clock, "this_boot", lambda: clock.Boot(id=str(self.boots), uptime=clock.steady_seconds()))


@pytest.fixture
def machine(monkeypatch):
    return Machine(monkeypatch)


def prune_now(rig):
    rig.stop()
    with closing(Database(STATE)) as store:
        asyncio.run(prune(store, clock.SteadyClock(store), STATE / "gateway/journals", 90))
    rig.start()


def forget_the_reading():
    """As in a folder that was written before readings were kept."""
    with closing(Database(STATE)) as store:
        store.run("DELETE FROM facts WHERE name = 'clock'")


@pytest.fixture(params=["running", "down"])
def set_right(request, rig, monkeypatch):
    """The clock is a year ahead until this is called."""
    true_time, error = time.time, [YEAR]
    monkeypatch.setattr(time, "time", lambda: true_time() + error[0])

    def step_back():
        if request.param == "down":
            rig.stop()
        error[0] = 0
        if request.param == "down":
            rig.start()

    return step_back


def test_a_cooldown_keeps_its_length_and_can_be_overridden(rig, set_right):
    rig.runbook("eager", top="cooldown_minutes = 0")
    rig.start()
    for name in ("IMP-1", "IMP-2"):
        rig.service(name)
        rig.repair(name, name)
        rig.service(name)

    set_right()

    assert rig.repair("1").outcome == "cooling"
    rig.client.override_cooldown("1")
    assert (rig.repair("1").outcome, rig.repair("2", "IMP-2", "eager").outcome) == ("proved", "proved")


def test_a_proof_is_not_lent_to_a_later_case_or_to_a_reopened_one(rig, set_right):
    rig.start().service("IMP-1")
    rig.repair("1")

    set_right()
    rig.client.report_reopened("1")

    assert rig.repair("1").outcome == "healthy"
    assert rig.repair("later").outcome == "healthy"
    assert rig.finish(uuid4(), rig.request("earlier", first_seen=time.time() - 600)).outcome == "proved"


def test_an_approval_does_not_gain_the_time(rig, set_right):
    rig.start().service("BD-1")
    rig.repair("1", "BD-1", "database")

    set_right()

    (approval,) = rig.client.approvals()
    assert (approval.status, approval.expires - time.time()) == ("pending", pytest.approx(72 * 3600, abs=600))


@pytest.mark.parametrize("error", [-HOUR, HOUR, 100 * DAY, -100 * DAY])
@pytest.mark.parametrize("when", ["running", "down", "rebooted", "upgraded"])
def test_a_wrong_clock_and_its_correction_cost_no_cooldown_claim_or_journal(rig, machine, when, error):
    rig.start().service("IMP-1")
    key, request = uuid4(), rig.request("1")
    first = rig.finish(key, request)
    rig.service("IMP-1")

    for machine.error in (error, 0):
        if when != "running":
            rig.stop()
            machine.boots += when == "rebooted"
            if when == "upgraded" and machine.error:
                forget_the_reading()
            rig.start()
        assert rig.repair("2").outcome == "cooling"
        prune_now(rig)
        assert rig.finish(key, request) == first

    assert Path(first.audit.path).exists()
    assert len(rig.restarts("IMP-1")) == 1


def test_an_approval_lasts_its_hours_whatever_the_date_says(rig, machine):
    rig.start().service("BD-1")
    rig.repair("1", "BD-1", "database")
    seen = []

    for machine.skipped, machine.error in ((0, 100 * DAY), (71 * HOUR, 0), (73 * HOUR, 0), (73 * HOUR, -DAY)):
        seen += [each.status for each in rig.start().client.approvals()]

    assert seen == ["pending", "pending", "expired", "expired"]


def test_downtime_on_one_boot_ends_a_cooldown(rig, machine):
    rig.start().service("IMP-1")
    rig.repair("1")
    rig.stop()
    rig.service("IMP-1")

    machine.skipped = 2 * HOUR

    assert rig.start().repair("2").outcome == "proved"


def test_downtime_across_a_reboot_counts_against_consent(rig, machine):
    rig.start().service("BD-1")
    rig.repair("1", "BD-1", "database")
    rig.client.approve(rig.client.approvals()[0].id)
    rig.stop()

    machine.skipped, machine.boots = 100 * DAY, 1

    assert rig.start().repair("1", "BD-1", "database").outcome == "needs_approval"
    assert [each.status for each in rig.client.approvals()] == ["pending", "expired"]
    assert rig.client.approvals()[0].expires - time.time() == pytest.approx(72 * HOUR, abs=600)


def test_a_case_filed_during_a_reboot_does_not_borrow_the_proof_from_before_it(rig, machine):
    rig.start().service("IMP-1")
    before = time.time() - 60
    rig.repair("1")
    rig.stop()

    machine.skipped, machine.boots = 600, 1

    assert rig.start().repair("2", first_seen=time.time() - 300).outcome == "healthy"
    assert rig.repair("3", first_seen=before).outcome == "proved"
