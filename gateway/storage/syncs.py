"""Getting files onto the disk, without holding up the event loop."""

import asyncio
import os
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gateway.errors import StorageDownError

# It leaves out only what reading the file back does not need, such as its date. macOS lacks it.
_sync_data = getattr(os, "fdatasync", os.fsync)


def fsync(path: Path) -> None:
    try:
        handle = os.open(path, os.O_RDONLY)
        try:
            _sync_data(handle)
        finally:
            os.close(handle)
    except OSError as error:
        raise StorageDownError(f"the gateway's records cannot be synced: {error.strerror}") from error


class _Waiter(NamedTuple):
    paths: tuple[Path, ...]
    synced: asyncio.Future[None]


class GroupSync:
    """What is asked for in one turn of the event loop goes to one thread, which syncs each file once.

    A busy loop so makes few large groups. A group never waits for another, so a slow disk gets many at once.
    """

    def __init__(self) -> None:
        self._waiters: list[_Waiter] = []

    async def sync(self, *paths: Path) -> None:
        loop = asyncio.get_running_loop()
        if not self._waiters:
            loop.call_soon(self._start, loop)
        self._waiters.append(waiter := _Waiter(paths, loop.create_future()))
        await waiter.synced

    def _start(self, loop: asyncio.AbstractEventLoop) -> None:
        waiters, self._waiters = self._waiters, []
        paths = {path for waiter in waiters for path in waiter.paths}
        loop.run_in_executor(None, _sync_each, paths).add_done_callback(partial(_wake, waiters))


def _sync_each(paths: set[Path]) -> dict[Path, Exception]:
    """The failures by file, since one run's lost journal must not stop the others of its group."""
    failures = {}
    for path in paths:
        try:
            fsync(path)
        except Exception as failure:
            failures[path] = failure
    return failures


def _wake(waiters: list[_Waiter], group: asyncio.Future[dict[Path, Exception]]) -> None:
    failures = group.result()
    for paths, synced in waiters:
        if synced.cancelled():
            continue
        if failed := failures.keys() & paths:
            synced.set_exception(failures[failed.pop()])
        else:
            synced.set_result(None)
