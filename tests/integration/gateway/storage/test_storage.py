"""A gateway that cannot write. Its process is given a real limit on file size, which its log is under too."""

import os
import resource
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from uuid import uuid4

import pytest

from shared.errors import UnavailableError
from tests.waiting import until

pytestmark = pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux's prlimit")


@pytest.fixture
def notices():
    """What arrives at `alert.urls`."""
    bodies = []

    class Inbox(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Inbox) as inbox:
        os.environ["KLEEFLEET_ALERT_URLS"] = f"json://127.0.0.1:{inbox.server_port}"
        threading.Thread(target=inbox.serve_forever, daemon=True).start()
        yield bodies
        inbox.shutdown()


@contextmanager
def no_room(rig):
    soft, hard = resource.prlimit(rig.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(rig.process.pid, resource.RLIMIT_FSIZE, (1, hard))
    yield
    resource.prlimit(rig.process.pid, resource.RLIMIT_FSIZE, (soft, hard))


def readiness(rig):
    metrics = rig.logged("metrics_listening")[0]["url"].removesuffix("/metrics")
    return {rig.http.get(f"{url}/readyz").status_code for url in (rig.url, metrics)}


def test_with_no_room_it_is_not_ready_alerts_once_runs_nothing_and_recovers(rig, notices):
    rig.spawn().service("IMP-1")
    key, request = uuid4(), rig.request("1")

    with no_room(rig):
        for _ in range(3):
            with pytest.raises(UnavailableError):
                rig.finish(key, request)
        assert readiness(rig) == {503}
        assert rig.http.get(f"{rig.url}/livez").status_code == 200
        assert rig.restarts("IMP-1") == []
    until(lambda: readiness(rig) == {200})

    assert rig.finish(key, request).outcome == "proved"
    assert ["storage down" in each for each in until(lambda: notices)] == [True]


def test_runs_that_the_outage_cut_off_are_put_in_order_without_a_restart(rig):
    rig.spawn().service("IMP-1", "stopped", "hold")
    rig.service("IMP-2", "stopped", "slow")
    fixing, probing = rig.begin("1"), rig.begin("2", "IMP-2")
    until(lambda: rig.restarts("IMP-1") and Path("site/IMP-2.probing").exists())
    metrics = rig.logged("metrics_listening")[0]["url"]

    with no_room(rig):
        Path("site/IMP-1.hold").unlink()
        Path("site/IMP-2.slow").unlink()
        until(lambda: rig.http.get(metrics).text.count("kleefleet_gateway_runs_total{") == 2)
    until(lambda: readiness(rig) == {200})

    assert [each.invocation for each in rig.client.unresolved()] == [str(fixing[0])]
    assert rig.finish(*probing).outcome == "proved"
    assert (len(rig.restarts("IMP-1")), len(rig.restarts("IMP-2"))) == (1, 1)
