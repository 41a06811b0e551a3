import gzip
import socket
import ssl
import threading
from contextlib import contextmanager, suppress

import httpx
import pytest
import trustme

from shared.network.caller import Caller
from shared.network.keep_alive import KeepAliveTransport

OK = b"HTTP/1.1 200 OK\r\n"
HELLO = OK + b"Content-Length: 5\r\n\r\nhello"
ZIPPED = gzip.compress(b"hello", mtime=0)


class Server:
    """Takes connections one after another. On each it gives its answers, one for each request, and then closes it."""

    def __init__(self, connections, tls):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.listener.getsockname()[1]}/"
        self.requests, self.closed = [], threading.Semaphore(0)
        threading.Thread(target=self._serve, args=(connections, tls), daemon=True).start()

    def _serve(self, connections, tls):
        for answers in connections:
            with suppress(OSError):
                plain, _ = self.listener.accept()
                with tls.wrap_socket(plain, server_side=True) if tls else plain as connection:
                    for answer in answers:
                        self.requests.append(connection.recv(65_536))
                        connection.sendall(answer)
            self.closed.release()


@contextmanager
def serving(*connections, tls=None, trusting=None):
    server = Server(connections, tls)
    transport = KeepAliveTransport(trusting or ssl.create_default_context(), most_idle=2, idle_seconds=600)
    caller = Caller(transport)

    def get(seconds=30, **parts):
        with caller.stream("GET", server.url, httpx.Timeout(seconds, connect=30), **parts) as response:
            return response.status_code, response.read()

    with server.listener, transport:
        yield server, get


@pytest.mark.parametrize(
    "answer",
    [
        HELLO,
        OK + b"Transfer-Encoding: chunked\r\n\r\n2\r\nhe\r\n3\r\nllo\r\n0\r\nTrailer: x\r\n\r\n",
        OK + b"Transfer-Encoding: chunked\r\nContent-Length: 5\r\n\r\n5  \r\nhello\r\n0\r\n\r\n",
        b"HTTP/1.0 200 OK\r\n\r\nhello",
        b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + HELLO,
        b"HTTP/1.1 200\r\nContent-Length: 5 \r\n\r\nhello",
        b"HTTP/1.1 200 OK\nContent-Length: 5\n\nhello",
        OK + b"Content-Security-Policy: default-src 'self';\r\n  img-src *\r\nContent-Length: 5\r\n\r\nhello",
        OK + b"Upgrade: h2,h2c\r\nConnection: Upgrade, Keep-Alive\r\nContent-Length: 5\r\n\r\nhello",
        OK + b"Content-Encoding: gzip\r\nContent-Length: %d\r\n\r\n%b" % (len(ZIPPED), ZIPPED),
        OK + b"Content-Length: 5\r\nVia: proxy\r\ncontent-length:5\r\n\r\nhello",
        b"HTTP/1.1 100 Continue\r\nContent-Length: 5\r\n\r\n" + HELLO + b"!",
        HELLO + b"PHP Notice: more than was announced",
        HELLO + OK + b"Content-Length: 5\r\n\r\nother",
    ],
)
def test_an_answer_is_read_whole_however_it_is_framed(answer):
    with serving([answer]) as (_, get):
        assert get() == (200, b"hello")


@pytest.mark.parametrize(
    "answer",
    [
        b"",
        OK + b"Content-Le",
        HELLO[:-1],
        OK + b"Transfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n",
        b"SSH-2.0-OpenSSH\r\n",
        OK + b"Padding: " + b"x" * 300_000 + b"\r\nContent-Length: 0\r\n\r\n",
        OK + b"Transfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\nPadding: " + b"x" * 300_000 + b"\r\n\r\n",
        OK + b"Transfer-Encoding: chunked\r\n\r\n5;" + b"x" * 300_000 + b"\r\nhello\r\n0\r\n\r\n",
        OK + b"Content-Length : 5\r\n\r\nhel",
        OK + b"Content-Length: 3\r\nContent-Length: 5\r\n\r\nhello",
    ],
    ids=range(10),
)
def test_a_cut_or_garbled_answer_is_an_error_and_never_a_short_body(answer):
    with serving([answer]) as (_, get), pytest.raises(httpx.RemoteProtocolError):
        get()


def test_an_answer_may_arrive_a_few_bytes_at_a_time(monkeypatch):
    monkeypatch.setattr("shared.network.keep_alive.READ_BYTES", 3)

    with serving([OK + b"Content-Length: 5\r\n" * 2 + b"\r\nhello"]) as (_, get):
        assert get() == (200, b"hello")


def test_a_connection_is_used_again_until_its_server_closes_it():
    with serving([HELLO, HELLO], [HELLO]) as (server, get):
        answers = [get(), get()]
        server.closed.acquire()

        assert [*answers, get()] == [(200, b"hello")] * 3


def test_a_request_whose_kept_connection_dies_is_not_sent_again():
    with serving([HELLO, b""], [HELLO]) as (server, get):
        get()
        with pytest.raises(httpx.RemoteProtocolError):
            get()

        assert len(server.requests) == 2


def test_a_late_answer_is_not_taken_for_the_next_requests():
    with serving([b"", OK + b"Content-Length: 4\r\n\r\nlate"], [HELLO]) as (_, get):
        with pytest.raises(httpx.ReadTimeout):
            get(seconds=0.05)

        assert get() == (200, b"hello")


def test_a_load_balancers_cookie_is_sent_back():
    with serving([OK + b"Set-Cookie: node=b\r\nContent-Length: 0\r\n\r\n", HELLO]) as (server, get):
        get(), get()

    assert [b"Cookie: node=b\r\n" in request for request in server.requests] == [False, True]


def test_a_request_names_its_sender():
    with serving([HELLO]) as (server, get):
        get()

    assert b"User-Agent: kleefleet\r\n" in server.requests[0]


def test_a_header_cannot_add_lines_to_a_request():
    with serving([HELLO]) as (_, get), pytest.raises(httpx.LocalProtocolError):
        get(headers={"Idempotency-Key": "a\r\nAuthorization: b"})


@pytest.mark.parametrize(("name", "is_trusted"), [("other.test", True), ("127.0.0.1", False)])
def test_nothing_is_sent_to_a_server_with_the_wrong_certificate(name, is_trusted):
    authority, tls, trusting = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.create_default_context()
    authority.issue_cert(name).configure_cert(tls)
    if is_trusted:
        authority.configure_trust(trusting)

    with serving([HELLO], tls=tls, trusting=trusting) as (server, get):
        with pytest.raises(httpx.ConnectError, match="CERTIFICATE_VERIFY_FAILED"):
            get()

        assert server.requests == []
