"""A proxy on loopback, through which a test sees what the fleet and the gateway say, and can cut either short."""

import socket
import threading
from contextlib import suppress

# What marks each event in the bytes of a request, and in those of an answer.
REQUESTS = {b"/start HTTP/": "clearance"}
ANSWERS = {b'"needs_approval"': "asked", b'"ticket"': "ticket", b'"started"': "cleared", b'"proved"': "proved"}


class GatewayTap:
    def __init__(self, gateway_port):
        self._gateway_port = gateway_port
        self.on = lambda event: True
        """Hears the events above, and `decided`. False cuts the connection, so the message is not passed on."""
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=[self._listener.accept()[0]], daemon=True).start()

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
