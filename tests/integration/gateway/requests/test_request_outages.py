import os
import time
from pathlib import Path
from uuid import uuid4

import pytest

from gateway.directory.connector import Directory
from gateway.directory.errors import AnswerLostError
from shared.errors import UnavailableError
from shared.gateway.schemas import Clearance
from tests.integration.gateway.requests.office import day
from tests.integration.gateway.rig import until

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
