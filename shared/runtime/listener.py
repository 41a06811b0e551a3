"""Ports: opening a server's before it starts, so that one in use is a clean error, and finding a free one."""

import secrets
import socket
from contextlib import suppress
from itertools import chain, cycle, islice

from shared.errors import SetupError
from shared.toml_file import host_and_port

# Below the ports that the system gives out, one of which could be taken before the child has bound it.
SPARE_PORTS = range(20_000, 32_000)
_spare_ports = islice(cycle(SPARE_PORTS), secrets.randbelow(len(SPARE_PORTS)), None)


def _bind(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    takes_both = host == "::" and socket.has_dualstack_ipv6()
    return socket.create_server((host, port), family=family, backlog=2048, dualstack_ipv6=takes_both)


def open_listener(listen: str, key: str) -> tuple[socket.socket, str]:
    """Bind `listen`, and return the socket and its URL. `key` names the setting in errors."""
    host, port = host_and_port(listen)
    try:
        listener = _bind(host, port)
    except OSError as error:
        raise SetupError(f"{key}: cannot listen on {listen}: {error.strerror}") from None
    return listener, f"http://{listen.rpartition(':')[0]}:{listener.getsockname()[1]}"


def free_port(host: str = "127.0.0.1", wanted: int = 0) -> int:
    """`wanted` if nothing listens there, or else one that this process has not given out before."""
    _bind(host, 0).close()  # Raises for a host that is not this machine.
    for port in chain([wanted] if wanted else [], islice(_spare_ports, len(SPARE_PORTS))):
        with suppress(OSError), _bind(host, port):
            return port
    raise OSError("no port is free")


def listening(port: int, host: str = "127.0.0.1") -> bool:
    with suppress(OSError), socket.create_connection((host, port), timeout=1):
        return True
    return False
