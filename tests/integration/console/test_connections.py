"""Clients that hold connections and never finish a request must not keep anyone else out."""

import socket
import threading
from contextlib import ExitStack, suppress

import httpx
import psutil
import pytest
import uvicorn

from console.web.server import MOST_CONNECTIONS
from practice.rig import Rig
from practice.server import serve
from shared.runtime import connections
from shared.runtime.listener import open_listener
from tests.waiting import until

STALLS = {
    "idle": b"",
    "slow head": b"GET / HTTP/1.1\r\nHost: loc",
    "slow body": b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\nto",
}


def connect(url, sent):
    connection = socket.create_connection(("127.0.0.1", httpx.URL(url).port), 30)
    connection.sendall(sent)
    return connection


def wait_for_its_end(connection):
    with suppress(ConnectionResetError):
        while connection.recv(2**16):
            pass


@pytest.fixture(scope="module")
def console(tmp_path_factory, need):
    need("redis-server")
    with serve() as desk, Rig(tmp_path_factory.mktemp("project"), desk) as rig:
        rig.up("redis", "console")
        httpx.get(f"{rig.url('console')}/login", trust_env=False, timeout=60)  # It answers once both listeners do.
        yield rig


@pytest.mark.parametrize("sent", STALLS.values(), ids=STALLS)
@pytest.mark.parametrize("listener", ["pages", "metrics"])
def test_the_console_answers_through_a_crowd_of_stalled_connections(console, listener, sent):
    metrics = f"http://127.0.0.1:{console.metrics_ports['console']}/readyz"
    url = f"{console.url('console')}/static/mark.svg" if listener == "pages" else metrics
    with ExitStack() as crowd:
        for _ in range(MOST_CONNECTIONS + 50):
            crowd.enter_context(connect(url, sent))

        assert httpx.get(url, trust_env=False, timeout=20).status_code == 200
        process = psutil.Process(console.pid("console"))
        assert process.num_threads() < 100
        until(lambda: process.num_fds() < MOST_CONNECTIONS + 50, 10)


@pytest.fixture
def small():
    """The URL of a server for two connections, whose every answer waits for the end of its request."""

    async def app(scope, receive, send):
        while (await receive()).get("more_body"):
            pass
        await send({"type": "http.response.start", "status": 200})
        await send({"type": "http.response.body", "body": bytes(2**25 if scope["path"] == "/large" else 0)})

    listener, url = open_listener("127.0.0.1:0", "listen")
    protocol = connections.bounded_protocol(2)
    server = uvicorn.Server(uvicorn.Config(app, http=protocol, lifespan="off", log_config=None, timeout_keep_alive=1))
    thread = threading.Thread(target=server.run, args=[[listener]])
    thread.start()
    yield url
    server.should_exit = True
    thread.join()


@pytest.mark.parametrize("sent", STALLS.values(), ids=STALLS)
def test_every_stall_has_a_deadline(small, monkeypatch, sent):
    monkeypatch.setattr(connections, "HEAD_SECONDS", 0.2)
    monkeypatch.setattr(connections, "BODY_SECONDS", 0.2)

    with connect(small, sent) as connection, suppress(ConnectionResetError):
        assert connection.recv(100) == b""


def test_a_blank_line_does_not_keep_an_answered_connection_open(small, monkeypatch):
    with connect(small, b"POST / HTTP/1.1\r\nContent-Length: 1\r\n\r\n") as connection:
        monkeypatch.setattr(connections, "HEAD_SECONDS", 0.5)  # Only now that the head is sent, however late.
        connection.sendall(b"x")
        assert b" 200 " in connection.recv(1000)
        connection.sendall(b"\r\n")
        wait_for_its_end(connection)


def test_clients_that_do_not_read_their_answers_give_way(small):
    with ExitStack() as crowd:
        for _ in range(2):
            assert crowd.enter_context(connect(small, b"GET /large HTTP/1.1\r\n\r\n")).recv(1)

        assert httpx.get(small, trust_env=False, timeout=20).status_code == 200
