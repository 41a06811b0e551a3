"""Opening a server's port before it starts, so that a port in use is a clean error and port 0 has a known address."""

import socket

from shared.errors import SetupError
from shared.project.toml_file import host_and_port


def open_listener(listen: str, key: str) -> tuple[socket.socket, str]:
    """The socket and its URL. `key` names the setting in errors."""
    host, port = host_and_port(listen)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise SetupError(f"{key}: cannot listen on {listen}: {error.strerror}") from None
    return listener, f"http://{listen.rpartition(':')[0]}:{listener.getsockname()[1]}"
