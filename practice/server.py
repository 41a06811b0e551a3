"""The two ways to reach a practice desk: over a real socket, or through an httpx transport with no socket."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import httpx

from practice.api.faults import RawResponse
from practice.desk import PracticeDesk
from shared.runtime.listener import open_listener

Responder = Callable[[str, str, str | None, bytes], RawResponse]
"""From a method, a target, an Authorization header and a body."""
LARGEST_BODY = 1 << 20
TRICKLE_PIECES = 20


class _ResponderHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1
    server: "PracticeServer"

    def do_GET(self) -> None:
        length = self.headers.get("Content-Length", "0")
        if not length.isdecimal() or int(length) > LARGEST_BODY:
            return self.send_error(413)
        body = self.rfile.read(int(length))
        if len(body) < int(length) or self.server.stopped:
            self.close_connection = True
            return None
        return self._send(self.server.respond(self.command, self.path, self.headers.get("Authorization"), body))

    do_POST = do_GET

    def _send(self, answer: RawResponse) -> None:
        if answer.cut:
            self.close_connection = True
            return
        self.send_response(answer.status)
        for name, value in (answer.headers | {"Content-Length": str(len(answer.body))}).items():
            self.send_header(name, value)
        self.end_headers()
        pieces = TRICKLE_PIECES if answer.trickle_seconds else 1
        for n in range(pieces):
            if answer.trickle_seconds:
                time.sleep(answer.trickle_seconds / pieces)
            self.wfile.write(answer.body[len(answer.body) * n // pieces : len(answer.body) * (n + 1) // pieces])
            self.wfile.flush()

    def log_message(self, format: str, *args: Any) -> None:
        """The ledger is the log."""


class PracticeServer(ThreadingHTTPServer):
    """Serves from a thread of its own, from its creation until `stop`."""

    def __init__(self, respond: Responder, listen: str = "127.0.0.1:0") -> None:
        listener, url = open_listener(listen, "--listen")
        super().__init__(listener.getsockname(), _ResponderHandler, bind_and_activate=False)
        self.socket.close()
        self.socket, self.server_port = listener, listener.getsockname()[1]
        self.respond, self.stopped = respond, False
        self.url = url.replace("//0.0.0.0:", "//127.0.0.1:") + "/"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def stop(self) -> None:
        self.stopped = True
        self.shutdown()
        self.server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        # Callers get killed and time out here on purpose.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


@contextmanager
def serve(desk: PracticeDesk | None = None, listen: str = "127.0.0.1:0", **habits: Any) -> Iterator[PracticeDesk]:
    """`with serve(shape="spanish") as desk:` gives a desk that answers at `desk.url`."""
    served = desk or PracticeDesk(**habits)

    def respond(method: str, target: str, authorization: str | None, body: bytes) -> RawResponse:
        answer = served.answer(method, target, authorization, body)
        if served.habits.latency_seconds:
            time.sleep(served.habits.latency_seconds)
        return answer

    server = PracticeServer(respond, listen)
    served.url = server.url
    try:
        yield served
    finally:
        server.stop()


def transport(desk: PracticeDesk) -> httpx.MockTransport:
    """Nothing waits here: a trickle is a timeout at once."""

    def handle(request: httpx.Request) -> httpx.Response:
        answer = desk.answer(request.method, str(request.url), request.headers.get("Authorization"), request.content)
        if answer.cut:
            raise httpx.RemoteProtocolError("the desk closed the connection", request=request)
        if answer.trickle_seconds:
            raise httpx.ReadTimeout("the desk's answer is too slow", request=request)
        return httpx.Response(answer.status, headers=answer.headers, stream=httpx.ByteStream(answer.body))

    return httpx.MockTransport(handle)
