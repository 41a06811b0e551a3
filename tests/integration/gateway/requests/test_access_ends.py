"""The gateway keeps an end only for access that it may have granted."""

from uuid import uuid4

import pytest

from gateway.directory.connector import Directory
from gateway.directory.errors import DirectoryDownError
from shared.errors import UnavailableError
from tests.integration.gateway.requests.office import day
from tests.waiting import until


def test_a_grant_that_was_never_sent_takes_nothing_back(office, rig, set_clocks, monkeypatch):
    def be_down(*args):
        raise DirectoryDownError("down")

    rig.start()
    office.grant("visio", params={"until": day(2)}, case="C-0")
    office.approve("pedro")
    assert office.grant("visio", params={"until": day(2)}, case="C-0").is_proof
    params = {"groups": office.group("vpn"), "until": day(1)}
    office.ask("grant-access", params)
    office.approve("olga")
    monkeypatch.setattr(Directory, "add_member", be_down)
    with pytest.raises(UnavailableError):
        rig.finish(uuid4(), office.request("grant-access", params))
    rig.client.withdraw_case("C-1")
    office.server.add_member(office.dn["vpn"], office.dn["ana"])

    set_clocks(3, 3)

    until(lambda: not office.has("ana", "visio"))  # Ends are taken in order, and this is the later one.
    assert office.has("ana", "vpn")
