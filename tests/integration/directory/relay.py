"""A relay before a test server, which can lose the answer to a write."""

import socket
import socketserver
import threading
from contextlib import suppress

from practice.directory import ber
from practice.directory.protocol import MODIFY


class LossyRelay(socketserver.ThreadingTCPServer):
    """Passes plain LDAP on. While `loses` is set, it hangs up in place of passing on a change's answer."""

    daemon_threads = True

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", 0), _Link)
        self.port, self.loses, self.url = port, True, f"ldap://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Link(socketserver.BaseRequestHandler):
    def handle(self) -> None:
        with socket.create_connection(("127.0.0.1", self.server.port)) as server, server.makefile("rb") as answers:
            threading.Thread(target=self._pass_requests, args=[server], daemon=True).start()
            while (answer := ber.read(answers)) and not (self.server.loses and answer.parts[1].tag == MODIFY + 1):
                self.request.sendall(ber.encode(answer.tag, answer.body))

    def _pass_requests(self, server: socket.socket) -> None:
        with suppress(OSError):
            while data := self.request.recv(65536):
                server.sendall(data)
            server.shutdown(socket.SHUT_WR)
