"""A hold that would hold nothing is refused, also beside a runbook whose account may be any text."""

import time

import pytest

from gateway.errors import RequestRefusedError
from gateway.policy.holds import Holds
from gateway.storage.db import Database
from practice.sample import HERE
from shared.gateway.holds import HoldOrder
from shared.project.runbook import load_runbooks


@pytest.fixture
def hold(tmp_path, monkeypatch):
    monkeypatch.chdir(HERE / "project")
    db = Database(tmp_path)
    holds = Holds(db, load_runbooks(), None)
    yield lambda **scope: holds.set(HoldOrder(until=time.time() + 600, reason="Firmware", **scope), "pedro")
    db.close()


@pytest.mark.parametrize("target", ["IMP-042", "imp0042", "IMP 0042", "IMP-00420"])
def test_a_mistyped_code_is_refused_unless_it_is_said_to_be_an_account(hold, target):
    with pytest.raises(RequestRefusedError, match="looks like a code"):
        hold(target=target)

    assert hold(target=target, runbook="cuenta").target == target


@pytest.mark.parametrize("target", ["imp-0042", "ana@example.org", "importaciones", "ana2"])
def test_a_code_or_an_account_is_held(hold, target):
    assert hold(target=target).target == target
