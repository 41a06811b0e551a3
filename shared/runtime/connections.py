"""Limits on what a client may hold before any credential is checked, which uvicorn does not bound.

A connection is stalled while the next move is its client's: it is idle, its request is still arriving, or its answer
is not being read. Every stall has a deadline. A full server drops the connection that has been stalled longest, so
idle or slow clients cannot keep out one that sends its request at once.
"""

import asyncio
from collections.abc import Callable
from typing import Any, ClassVar

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

HEAD_BYTES = 65_536
HEAD_SECONDS = 30
BODY_SECONDS = 30


def server_config(app: Callable[..., Any], most_connections: int, **options: Any) -> uvicorn.Config:
    """What every listener has in common. None keeps an access log, since a path may hold an approver's link."""
    return uvicorn.Config(
        app,
        http=bounded_protocol(most_connections),
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        **options,
    )


def bounded_protocol(most_connections: int) -> type[asyncio.Protocol]:
    """The `http` option of one uvicorn server."""

    class Protocol(BoundedProtocol):
        most = most_connections
        stalled: ClassVar[dict[BoundedProtocol, asyncio.TimerHandle]] = {}

    return Protocol


class BoundedProtocol(HttpToolsProtocol):
    most: ClassVar[int]
    stalled: ClassVar[dict["BoundedProtocol", asyncio.TimerHandle]]
    """The server's stalled connections with their deadlines, the oldest first."""
    _head_bytes: int | None = 0
    """None while a body is being read."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._stall(HEAD_SECONDS)
        if len(self.connections) > self.most:
            next(iter(self.stalled))._drop()

    def data_received(self, data: bytes) -> None:
        if self._head_bytes is not None:
            self._head_bytes += len(data)
        super().data_received(data)
        if self._head_bytes and self._head_bytes > HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response(f"The request's headers are larger than {HEAD_BYTES} bytes.")

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._stall(HEAD_SECONDS)

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        self._stall(BODY_SECONDS)
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._head_bytes = 0
        super().on_message_complete()
        self._review()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        if self._head_bytes is None:
            self._stall(HEAD_SECONDS)  # The body of a refused request, which uvicorn would read for ever.
        else:
            self._review()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._review()

    def resume_writing(self) -> None:
        super().resume_writing()
        self._review()

    def connection_lost(self, exc: Exception | None) -> None:
        self._unstall()
        super().connection_lost(exc)

    def _review(self) -> None:
        is_the_servers_move = not (self.cycle.response_complete or self.cycle.more_body or self.flow.write_paused)
        if is_the_servers_move:
            self._unstall()
        else:
            # uvicorn's own keep-alive timer comes first, but any byte cancels that one, even a blank line.
            self._stall(self.timeout_keep_alive + HEAD_SECONDS)

    def _stall(self, seconds: float) -> None:
        self._unstall()
        if self in self.connections:
            self.stalled[self] = self.loop.call_later(seconds, self._drop)

    def _unstall(self) -> None:
        if deadline := self.stalled.pop(self, None):
            deadline.cancel()

    def _drop(self) -> None:
        self._unstall()
        self.connections.discard(self)
        self.transport.abort()  # A close would wait for the client to read what is buffered.
