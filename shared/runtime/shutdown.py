"""Set when the process is asked to leave, so that whatever waits hands its work over instead."""

import threading
import time

from shared.errors import UnavailableError

stopping = threading.Event()


def nap(seconds: float) -> None:
    if stopping.is_set():
        raise UnavailableError("this process is stopping", wait=seconds)
    time.sleep(seconds)
