"""A proxy on loopback, through which a test sees what the fleet and the gateway say, and can cut either short."""

import socket
import threading
from contextlib import suppress

from tests.integration.requests.tap import Tap

# What marks each event in the bytes of a request, and in those of an answer.
REQUESTS = {b"/start HTTP/": "clearance"}
ANSWERS = {b'"needs_approval"': "asked", b'"ticket"': "ticket", b'"started"': "cleared", b'"proved"': "proved"}


class GatewayTap(Tap):
    """Its events are those above, and `decided`."""

    def __init__(self, gateway_port):
        self._gateway_port = gateway_port
        super().__init__("http", "127.0.0.1")

    def _serve(self, client):
        is_deciding = threading.Event()

        def in_request(chunk):
            if chunk.startswith(b"POST /api/v1/links/"):
                is_deciding.set()
            return [event for mark, event in REQUESTS.items() if mark in chunk]

        def in_answer(chunk):
            events = ["decided"] if is_deciding.is_set() else []
            is_deciding.clear()
            return events + [event for mark, event in ANSWERS.items() if mark in chunk]

        with suppress(OSError), client, socket.create_connection(("127.0.0.1", self._gateway_port)) as gateway:
            answering = threading.Thread(target=self._pass_on, args=[gateway, client, in_answer], daemon=True)
            answering.start()
            self._pass_on(client, gateway, in_request)
            answering.join()

    def _pass_on(self, source, sink, events):
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while (chunk := source.recv(1 << 16)) and all(map(self.on, events(chunk))):
                sink.sendall(chunk)
        for each in (source, sink):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
