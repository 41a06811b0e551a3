"""What the two proxies have in common: a listener, and a thread for each connection."""

import socket
import threading
from contextlib import suppress


class Tap:
    """A subclass passes each connection on in `_serve`."""

    def __init__(self, scheme, host):
        self.on = lambda event: True
        """Hears each event. False cuts the connection there, so the message is not passed on."""
        self._listener = socket.create_server((host, 0))
        self.url = f"{scheme}://{host}:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=[self._listener.accept()[0]], daemon=True).start()
