"""One loopback address in front of a server that can be swapped, as a load balancer or a DNS name is."""

import socket
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer


class _Link(BaseRequestHandler):
    server: "Forwarder"

    def handle(self) -> None:
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.target)) as upstream:
            answers = threading.Thread(target=_copy, args=(upstream, self.request), daemon=True)
            answers.start()
            _copy(self.request, upstream)
            answers.join()


def _copy(source: socket.socket, sink: socket.socket) -> None:
    """Pass bytes on until either end closes, and then close the other."""
    with suppress(OSError):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(65536):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)


class Forwarder(ThreadingTCPServer):
    """Passes each connection to `port` on to the loopback port `target`, from its creation until `stop`.

    Setting `target` moves only new connections. Those that are open stay with the old server.
    """

    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, target: int) -> None:
        super().__init__(("127.0.0.1", 0), _Link)
        self.target = target
        self.port: int = self.socket.getsockname()[1]
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def stop(self) -> None:
        self.shutdown()
        self.server_close()

    def __exit__(self, *error: object) -> None:
        self.stop()
