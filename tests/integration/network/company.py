"""A company's network on loopback: its authority, a TLS front for any server, and a proxy that wants a login."""

import select
import socket
import socketserver
import ssl
import threading
from base64 import b64encode
from contextlib import suppress
from urllib.parse import urlsplit

import trustme

LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Company:
    def __init__(self, folder):
        self.authority = trustme.CA()
        self.server = self.authority.issue_cert(*LOOPBACK)
        self.ca_file, self.server_file, self.cert_file = (folder / f"{name}.pem" for name in ("ca", "server", "client"))
        self.authority.cert_pem.write_to_path(self.ca_file)
        self.server.private_key_and_cert_chain_pem.write_to_path(self.server_file)
        client = self.authority.issue_cert("fleet.example.org", common_name="fleet")
        client.private_key_and_cert_chain_pem.write_to_path(self.cert_file)

    def server_context(self, *, mutual, certificate=None):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        (certificate or self.server).configure_cert(context)
        if mutual:
            self.authority.configure_trust(context)
            context.verify_mode = ssl.CERT_REQUIRED
        return context


class Relay(socketserver.ThreadingTCPServer):
    """Passes each connection on to the port that `admit` gives."""

    daemon_threads = True

    def __init__(self, host="127.0.0.1"):
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, 0), None)
        self.port = self.server_address[1]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def finish_request(self, request, client_address):
        with suppress(OSError):
            near, port = self.admit(request)
            with near, self.reach(port) as far:
                _pump(near, far)

    def reach(self, port):
        return socket.create_connection(("127.0.0.1", port))


class TlsFront(Relay):
    def __init__(self, context, backend_url, host="127.0.0.1", onward=None):
        """`onward` is the authority of a backend that takes only TLS itself."""
        super().__init__(host)
        self._onward = onward and ssl.create_default_context(cafile=onward)
        self._context, self._backend = context, urlsplit(backend_url)
        self.url = f"https://{f'[{host}]' if ':' in host else host}:{self.port}{self._backend.path}"

    def reach(self, port):
        plain = super().reach(port)
        if not self._onward:
            return plain
        self._onward.maximum_version = ssl.TLSVersion.TLSv1_2  # 1.3's session tickets would wake the pump for nothing.
        return self._onward.wrap_socket(plain, server_hostname="127.0.0.1")

    def admit(self, request):
        # On a copy, so that a refusal's alert is not lost in a reset while the client is still writing.
        try:
            return self._context.wrap_socket(request.dup(), server_side=True), self._backend.port
        except ssl.SSLError:
            while request.recv(65536):
                pass
            raise


class Proxy(Relay):
    LOGIN = b"fleet:p@ss"

    def __init__(self):
        super().__init__()
        self.url = f"http://fleet:p%40ss@127.0.0.1:{self.port}"
        self.tunnels = set()
        """The ports that it was asked for."""

    def admit(self, request):
        head = b""
        while not head.endswith(b"\r\n\r\n") and (more := request.recv(1)):
            head += more
        if b64encode(self.LOGIN) not in head:
            request.sendall(b"HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n")
            raise ConnectionRefusedError
        port = int(head.split()[1].rpartition(b":")[2])
        self.tunnels.add(port)
        request.sendall(b"HTTP/1.1 200 Connected\r\n\r\n")
        return request, port


def _pump(near, far):
    other = {near: far, far: near}
    while True:
        for source in select.select([near, far], [], [])[0]:
            if not (data := source.recv(65536)):
                return
            other[source].sendall(data)
