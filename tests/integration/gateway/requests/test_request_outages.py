import os
import signal
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path
from uuid import uuid4

import pytest

from gateway.directory.connector import Directory
from gateway.directory.errors import AnswerLostError
from shared.errors import UnavailableError
from shared.gateway.schemas import Clearance
from shared.settings import load_settings
from tests.integration.gateway.requests.office import day
from tests.waiting import until

# Python imports this as it starts. The gateway is then killed at the directory's write, before or after it.
KILLER = """
import os, signal
from gateway.directory.connector import Directory

write = Directory.{operation}
def write_and_die(*args):
    if {is_written}:
        write(*args)
    os.kill(os.getpid(), signal.SIGKILL)
Directory.{operation} = write_and_die
"""
DAYS_LATER = """
import time
from gateway.requests import calendar, watch

watch.TICK_SECONDS = 0.1
calendar.machine_time = lambda: time.time() + 2 * 86_400
"""


def stored(query):
    with closing(sqlite3.connect(load_settings().state_dir / "gateway" / "gateway.sqlite")) as db:
        return db.execute(query).fetchall()


def test_a_directory_that_is_down_is_a_wait(office, rig, set_clocks):
    rig.start()
    params = {"groups": office.group("vpn"), "until": day(1)}
    office.ask("grant-access", params)
    office.approve("olga")
    key, request = uuid4(), office.request("grant-access", params)
    ticket = rig.ticket(key, request)

    office.server.stop()
    try:
        rig.client.start(key, Clearance(ticket=ticket, seconds=60))
        for _ in range(2):
            with pytest.raises(UnavailableError):
                rig.finish(key, request)
        assert "grant-access" in until(lambda: rig.client.state().unavailable)
    finally:
        office.server.start()
    until(lambda: not rig.client.state().unavailable)
    assert rig.finish(key, request).is_proof

    office.server.stop()
    try:
        set_clocks(2, 2)
        until(lambda: rig.client.state().unavailable)
    finally:
        office.server.start()
    until(lambda: not office.has("ana", "vpn"))


@pytest.mark.parametrize("is_written", [True, False])
def test_a_lost_answer_is_settled_by_the_probe(office, rig, monkeypatch, is_written):
    write, calls = Directory.add_member, []

    def lose_the_first_answer(*args):
        calls.append(args)
        if is_written or len(calls) > 1:
            write(*args)
        if len(calls) == 1:
            raise AnswerLostError("cut")

    monkeypatch.setattr(Directory, "add_member", lose_the_first_answer)
    rig.start()
    office.grant("vpn")
    office.approve("olga")
    key, request = uuid4(), office.request("grant-access", {"groups": office.group("vpn")})

    def ask():
        try:
            return rig.ask(key, request)
        except UnavailableError:
            return None

    assert until(ask).is_proof and office.has("ana", "vpn")
    assert len(calls) == (1 if is_written else 2)


@pytest.mark.parametrize("is_written", [True, False])
@pytest.mark.parametrize("operation", ["add_member", "create_account", "reset_password"])
def test_a_gateway_that_is_killed_at_the_write_is_settled_by_the_probe(office, rig, operation, is_written):
    joiner = {"given_name": "Diego", "surname": office.tag, "manager": office.account("marta")}
    runbook, params, approver = {
        "add_member": ("grant-access", {"groups": office.group("vpn")}, "olga"),
        "create_account": ("create-account", joiner, "rosa"),
        "reset_password": ("reset-password", {}, "marta"),
    }[operation]
    rig.write("killer/sitecustomize.py", KILLER.format(operation=operation, is_written=is_written))
    os.environ["PYTHONPATH"] = str(Path("killer").resolve())
    rig.spawn()
    del os.environ["PYTHONPATH"]
    office.ask(runbook, params)
    office.approve(approver)
    key, request = uuid4(), office.request(runbook, params)
    with pytest.raises(UnavailableError):
        rig.finish(key, request)
    rig.process.wait(30)

    rig.start()

    # Only a change that was never made asks to be cleared again.
    first = until(lambda: (each := rig.client.repair(key, request, now=time.time())) and (each.ticket or each.result))
    result = rig.finish(key, request)
    assert (first == result) is is_written
    assert result.is_proof and result.fixed_in == str(key) and rig.client.unresolved() == []
    assert [each.account for each in result.approvers] == [office.account(approver)]
    if operation != "add_member":
        login, nth = (office.dn["ana"], 1) if operation == "reset_password" else (office.address("diego"), 0)
        assert office.server.log_in(login, office.post("marta", nth)["secret"]) == "must change"


@pytest.mark.parametrize("is_written", [True, False])
def test_a_gateway_that_is_killed_while_it_takes_access_back_finishes_after_a_restart(
    office, rig, set_clocks, monkeypatch, is_written
):
    rig.start()
    office.grant("vpn", params={"until": day(1)})
    office.approve("olga")
    assert office.grant("vpn", params={"until": day(1)}).is_proof
    rig.write("killer/sitecustomize.py", KILLER.format(operation="remove_member", is_written=is_written) + DAYS_LATER)
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path("killer").resolve()), prepend=os.pathsep)
        rig.spawn()
    with suppress(UnavailableError):  # It may be dead before it answers.
        set_clocks(2, 2)
    assert rig.process.wait(60) == -signal.SIGKILL
    assert office.has("ana", "vpn") is not is_written
    write, writes = Directory.remove_member, []
    monkeypatch.setattr(Directory, "remove_member", lambda *args: writes.append(args) or write(*args))

    rig.start()

    until(lambda: not stored("SELECT 1 FROM access_ends"))
    assert not office.has("ana", "vpn") and len(writes) == (0 if is_written else 1)
    assert stored("SELECT state FROM repairs WHERE runbook = 'end-of-access'") == [("proved",)]
    assert rig.client.unresolved() == []
