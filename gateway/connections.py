"""Limits on a request's head, which arrives before any credential is checked and which uvicorn does not bound."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

HEAD_BYTES = 65_536
HEAD_SECONDS = 30


class BoundedProtocol(HttpToolsProtocol):
    _head_bytes: int | None = 0
    """None while a body is being read."""
    _head_timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._await_head()

    def data_received(self, data: bytes) -> None:
        if self._head_bytes is not None:
            self._head_bytes += len(data)
        super().data_received(data)
        if self.transport.is_closing():
            return
        if self._head_bytes and self._head_bytes > HEAD_BYTES:
            self.send_400_response(f"The request's headers are larger than {HEAD_BYTES} bytes.")
        elif self._head_bytes and data.strip():  # Some clients send a blank line after a body.
            self._await_head()
        elif self.cycle and self.cycle.response_complete and self.cycle.more_body:
            self._await_head()  # The body of a refused request, which uvicorn would read for ever.

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        self._stop_timer()
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._head_bytes = 0
        super().on_message_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        super().connection_lost(exc)

    def _await_head(self) -> None:
        self._head_timer = self._head_timer or self.loop.call_later(HEAD_SECONDS, self.transport.close)

    def _stop_timer(self) -> None:
        if self._head_timer:
            self._head_timer.cancel()
        self._head_timer = None
