"""HTTP/1.1 over kept connections, for the two servers that every case calls. It costs a fifth of httpx's own transport.

llhttp parses the answers. A request leaves in one write, so that a kill cannot part its head from its body.
"""

import io
import select
import socket
import ssl
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress

import httptools
import httpx

from shared.network.proxies import DEFAULT_PORTS

READ_BYTES = 65_536
MOST_FRAMING_BYTES = 102_400
"""Of headers, trailers or a chunk's size in a row. The caller sees only the body, so cannot limit these."""


class KeepAliveTransport(httpx.BaseTransport):
    """Thread-safe, and for one server. It opens as many connections as there are requests at once."""

    def __init__(self, tls: ssl.SSLContext, *, most_idle: int, idle_seconds: float) -> None:
        self._tls, self._most_idle, self._idle_seconds = tls, most_idle, idle_seconds
        self._idle: deque[tuple[socket.socket, float]] = deque()

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        timeouts = request.extensions["timeout"]
        connection = self._idle_connection() or self._connect(request.url, timeouts["connect"])
        answer = _Answer(connection, self._keep)
        try:
            if connection.gettimeout() != timeouts["read"]:
                connection.settimeout(timeouts["read"])
            answer.ask(_wire_form(request))
        except BaseException:
            answer.close()
            raise
        return httpx.Response(answer.status, headers=answer.headers, stream=answer, request=request)

    def close(self) -> None:
        while self._idle:
            self._idle.pop()[0].close()

    def _idle_connection(self) -> socket.socket | None:
        with suppress(IndexError):
            while True:
                connection, since = self._idle.pop()
                if time.monotonic() - since < self._idle_seconds and _is_quiet(connection):
                    return connection
                connection.close()
        return None

    def _keep(self, connection: socket.socket) -> None:
        self._idle.append((connection, time.monotonic()))
        if len(self._idle) > self._most_idle:
            with suppress(IndexError):
                self._idle.popleft()[0].close()

    def _connect(self, url: httpx.URL, seconds: float) -> socket.socket:
        host = url.raw_host.decode("ascii")
        try:
            plain = socket.create_connection((host, url.port or DEFAULT_PORTS[url.scheme]), seconds)
            plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return self._tls.wrap_socket(plain, server_hostname=host) if url.scheme == "https" else plain
        except TimeoutError as error:
            raise httpx.ConnectTimeout(str(error)) from error
        except (OSError, UnicodeError) as error:
            raise httpx.ConnectError(str(error)) from error


def _is_quiet(connection: socket.socket) -> bool:
    """An idle connection with something to read has been closed by its server."""
    poller = select.poll()
    poller.register(connection, select.POLLIN)
    return not poller.poll(0)


def _wire_form(request: httpx.Request) -> bytes:
    lines = [b"%b %b HTTP/1.1" % (request.method.encode(), request.url.raw_path), *map(b": ".join, request.headers.raw)]
    if any(b"\r" in line or b"\n" in line for line in lines):
        raise httpx.LocalProtocolError("a header holds a line break")
    return b"\r\n".join([*lines, b"", request.content])


class _Answer(httpx.SyncByteStream):
    """One answer as it arrives. llhttp calls the `on_` methods."""

    def __init__(self, connection: socket.socket, keep: Callable[[socket.socket], None]) -> None:
        self.status = 0
        self.headers: list[tuple[bytes, bytes]] = []
        self._connection, self._keep = connection, keep
        self._parser = httptools.HttpResponseParser(self)
        # As other clients do, for old servers. The danger in the name is to proxies, which pass messages on.
        self._parser.set_dangerous_leniencies(
            lenient_headers=True,
            lenient_chunked_length=True,
            lenient_optional_cr_before_lf=True,
            lenient_spaces_after_chunk_size=True,
        )
        self._chunks: list[bytes] = []
        self._half_line = self._length_line = b""
        self._is_whole = self._is_reusable = False

    def on_message_begin(self) -> None:
        if self._is_whole:
            raise ValueError("a second answer")

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self.status:
            self.headers.append((name.strip(), value.strip()))

    def on_headers_complete(self) -> None:
        if (status := self._parser.get_status_code()) >= 200:
            self.status = status
        else:
            self.headers.clear()  # An interim answer, such as 103.
            self._length_line = b""

    def on_body(self, chunk: bytes) -> None:
        self._chunks.append(chunk)

    def on_message_complete(self) -> None:
        self._is_whole = bool(self.status)
        self._is_reusable = self._is_whole and self._parser.should_keep_alive()

    def ask(self, request: bytes) -> None:
        """Send the request, and read as far as the answer's body."""
        try:
            self._connection.sendall(request)
        except TimeoutError as error:
            raise httpx.WriteTimeout(str(error)) from error
        except OSError:
            pass  # A server may refuse a request before it has all of it, and its answer says why.
        self._receive_until(lambda: bool(self.status))

    def __iter__(self) -> Iterator[bytes]:
        while self._chunks or not self._is_whole:
            self._receive_until(lambda: bool(self._chunks) or self._is_whole)
            arrived, self._chunks = b"".join(self._chunks), []
            yield arrived

    def close(self) -> None:
        del self._parser  # It refers back to this answer, which would then wait for the cycle collector.
        if self._is_reusable:
            self._keep(self._connection)
        else:
            self._connection.close()

    def _receive_until(self, has_enough: Callable[[], bool]) -> None:
        received = 0
        while not has_enough():
            if received > MOST_FRAMING_BYTES:
                raise httpx.RemoteProtocolError("the answer's headers are too large")
            received += self._receive()

    def _receive(self) -> int:
        try:
            data = self._connection.recv(READ_BYTES)
            self._parser.feed_data(data if self.status else self._after_head(data))
        except TimeoutError as error:
            raise httpx.ReadTimeout(str(error)) from error
        except OSError as error:
            raise httpx.ReadError(str(error)) from error
        except (httptools.HttpParserError, httptools.HttpParserUpgrade) as error:
            if not self._is_whole:
                raise httpx.RemoteProtocolError(f"the answer is not HTTP: {error}") from error
            self._is_reusable = False  # More came than the answer said it had.
        if not data:
            if not self._ends_at_close():
                raise httpx.RemoteProtocolError("the server closed the connection before its answer was whole")
            self._is_whole = True
        return len(data)

    def _after_head(self, data: bytes) -> bytes:
        """Parse the head line by line, since some proxies repeat the Content-Length, which llhttp would refuse."""
        lines, self._half_line = io.BytesIO(self._half_line + data), b""
        while not self.status and (line := lines.readline()):
            plain = line.lower().replace(b" ", b"")
            if not line.endswith(b"\n"):
                self._half_line = line
            elif plain != self._length_line:
                self._parser.feed_data(line)
                if plain.startswith(b"content-length:"):
                    self._length_line = plain
        return lines.read()

    def _ends_at_close(self) -> bool:
        names = {name.lower() for name, _ in self.headers}
        return bool(self.status) and not names & {b"content-length", b"transfer-encoding"}
