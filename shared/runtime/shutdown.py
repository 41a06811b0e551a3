"""Set when the process is asked to leave, so that whatever waits hands its work over instead."""

import threading
import time

from shared.errors import UnavailableError

stopping = threading.Event()


def interruptible_sleep(seconds: float) -> None:
    """Sleep, or raise UnavailableError at once if the process has been asked to stop."""
    if stopping.is_set():
        raise UnavailableError("this process is stopping", wait=seconds)
    time.sleep(seconds)
