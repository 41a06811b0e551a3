"""A machine whose clock is set back, while the gateway runs or while it is down."""

import time
from uuid import uuid4

import pytest

YEAR = 365 * 86_400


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
