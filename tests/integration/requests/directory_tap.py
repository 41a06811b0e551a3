"""A proxy on loopback, through which a test sees what the gateway asks of the directory, and can stop it there."""

import socket
import ssl
from contextlib import suppress
from dataclasses import dataclass

from ldap3.strategy.base import BaseStrategy

from tests.integration.requests.tap import Tap

# The numbers of RFC 4511's operations.
UNBIND, SEARCH, ENTRY, MODIFY, ADD, DELETE, RENAME, REFERENCE, EXTENDED = 2, 3, 4, 6, 8, 10, 12, 19, 23
WRITES = (MODIFY, ADD, DELETE, RENAME, EXTENDED)


@dataclass
class Write:
    dn: str
    """In lower case."""
    change: bytes
    succeeded: bool


def messages(connection):
    """Each whole LDAP message that arrives."""
    buffer = b""
    while chunk := connection.recv(1 << 16):
        buffer += chunk
        while 0 < (size := BaseStrategy.compute_ldap_message_size(buffer)) <= len(buffer):
            yield buffer[:size]
            buffer = buffer[size:]


def split(element):
    """A BER element's content, and what follows the element."""
    start = 2 + (element[1] & 0x7F if element[1] & 0x80 else 0)
    end = start + (int.from_bytes(element[2:start]) if start > 2 else element[1])
    return element[start:end], element[end:]


def operation(message):
    """The element that follows the message's id."""
    return split(split(message)[0])[1]


def tag(message):
    return operation(message)[0] & 0x1F


def first_field(message):
    return split(split(operation(message))[0])[0]


def result(answer):
    return int.from_bytes(first_field(answer))


def target(write):
    """The entry that a write changes. An extended operation is OpenLDAP's change of password."""
    if tag(write) != EXTENDED:
        return first_field(write).decode().lower()
    value = split(split(split(operation(write))[0])[1])[0]
    return split(split(value)[0])[0].decode().lower()


class DirectoryTap(Tap):
    """Stands before a real directory with that server's own certificate, and records every write that reaches it.

    Its events are `search`, `write` and `written`.
    """

    def __init__(self, server):
        self.server, self.writes = server, []
        self._front = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._front.load_cert_chain(server.certificate, server.key)
        super().__init__("ldaps", server.host)

    def _serve(self, plain):
        trusting = ssl.create_default_context(cafile=self.server.ca_file)
        with (
            suppress(OSError),
            self._front.wrap_socket(plain, server_side=True) as client,
            socket.create_connection((self.server.host, self.server.tls_port)) as onward,
            trusting.wrap_socket(onward, server_hostname=self.server.host) as directory,
        ):
            for each in (client, directory):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            answers = messages(directory)
            for request in messages(client):
                if not self._exchange(request, client, directory, answers):
                    return

    def _exchange(self, request, client, directory, answers):
        """Pass on one request and its answers. The product waits for each answer before it asks again."""
        kind = tag(request)
        if kind == UNBIND or (kind == SEARCH and not self.on("search")) or (kind in WRITES and not self.on("write")):
            return False
        directory.sendall(request)
        for answer in answers:
            if kind in WRITES:
                self.writes.append(Write(target(request), operation(request), succeeded=result(answer) == 0))
                if not self.on("written"):
                    return False
            client.sendall(answer)
            if tag(answer) not in (ENTRY, REFERENCE):
                return True
        return False
