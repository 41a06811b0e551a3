"""Getting files onto the disk, without holding up the event loop."""

import asyncio
import os
from collections import deque
from functools import partial
from pathlib import Path

from gateway.errors import StorageDownError

Failures = dict[Path, StorageDownError]
"""By file, since one run's lost journal must not stop the others of its group."""
SLOW_SECONDS = 0.004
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


class GroupSync:
    """What is asked for in one turn of the event loop is one group, in which each file is synced once.

    One thread does a whole group, which is cheapest. On a slow disk, each file that is left gets its own.
    """

    def __init__(self) -> None:
        self._paths: set[Path] = set()
        self._group: asyncio.Task[Failures] | None = None

    async def sync(self, *paths: Path) -> None:
        self._paths.update(paths)
        self._group = self._group or asyncio.create_task(self._sync_group())
        failures = await asyncio.shield(self._group)
        for path in paths:
            if path in failures:
                raise failures[path]

    async def _sync_group(self) -> Failures:
        left, failures = deque(self._paths), Failures()
        self._paths, self._group = set(), None
        start_thread = partial(asyncio.get_running_loop().run_in_executor, None, _sync_each, left, failures)
        threads = [start_thread()]
        _, unfinished = await asyncio.wait(threads, timeout=SLOW_SECONDS)
        if unfinished:
            threads += [start_thread() for _ in range(len(left))]
        for thread in threads:
            await thread
        return failures


def _sync_each(left: deque[Path], failures: Failures) -> None:
    while True:
        try:
            path = left.popleft()
        except IndexError:
            return
        try:
            fsync(path)
        except StorageDownError as failure:
            failures[path] = failure
