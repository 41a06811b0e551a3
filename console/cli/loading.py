"""Keeping a command's start short. Loading code is nearly all the time that one such as `status` takes."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


def leave_out_httpx_command() -> None:
    """httpx loads its own command line, with click, rich and pygments, unless that import fails."""
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]


@contextmanager
def without_garbage_collection() -> Iterator[None]:
    """For a brief command. What it loads never becomes garbage, and would be scanned again and again, and at exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
