"""Ending a process whose background threads are still running."""

import atexit
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def exit_without_teardown() -> Iterator[None]:
    """For a process's outermost block. Other threads are joined and exit handlers run as usual.

    Python then takes the interpreter apart under any daemon thread that is left, and now and then crashes doing so,
    which turns a clean stop into a segmentation fault. With such a thread, that last step is skipped.
    """
    status = 1

    def end() -> None:
        if not any(thread.daemon for thread in threading.enumerate()):
            return
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):
                stream.flush()
        os._exit(status)

    atexit.register(end)  # Handlers run in reverse order, so this one follows all that the block registers.
    try:
        yield
    except SystemExit as leaving:
        status = leaving.code if isinstance(leaving.code, int) else int(leaving.code is not None)
        raise
    else:
        status = 0
