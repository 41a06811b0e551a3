import time

import pytest

from gateway.requests import calendar, watch
from practice.mail.server import PracticeMailServer
from tests.integration.gateway.requests.office import Office


@pytest.fixture
def office(rig, samba, monkeypatch):
    """Its gateway is not started yet."""
    monkeypatch.setattr(watch, "TICK_SECONDS", 0.1)
    with PracticeMailServer() as mail:
        yield Office(rig, samba, mail)
        rig.stop()


@pytest.fixture
def set_clocks(office, monkeypatch):
    """Puts the machine's date and the fleet's so many days ahead, and gives the cases that wait for a day."""

    def set_clocks(machine, fleet):
        monkeypatch.setattr(calendar, "machine_time", lambda: time.time() + machine * 86_400)
        office.ahead = fleet * 86_400
        return office.rig.client.scheduled(now=time.time() + office.ahead)

    return set_clocks
