"""Noticing that a project's runbooks or tools were edited, and reading them only once they are whole.

The files are polled: notifications do not cross network mounts, and miss the link that the kubelet swaps.
"""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Generic, TypeVar

import structlog

from shared.errors import SetupError

log = structlog.get_logger()
Loaded = TypeVar("Loaded")
Stamps = dict[str, tuple[int, ...]]

LOOK_EVERY_SECONDS = 1
FILES = ("toolclad.toml", "mcp-config.toml", "symbiont.toml", "scope/scope.toml")
FOLDERS = ("runbooks", "tools", "policies")
# In tools/ the rest is scripts, which are read as they run, and whatever those write.
_READ_AT_LOAD = re.compile(r"\.(toml|clad|reviewed\.json|ya?ml)\b", re.IGNORECASE)


class Reloader(Generic[Loaded]):
    """Holds what `load` last made of the files. Not thread-safe. Making one raises whatever `load` does."""

    def __init__(self, load: Callable[[], Loaded], reload: Callable[[Loaded], Loaded] | None = None) -> None:
        """`reload`, which is given the last good value, takes the place of `load` after the first time."""
        self._reload = reload or (lambda _last: load())
        self._read = self._seen = stamps()
        self.current = load()
        self.mistake = ""
        """What is wrong with the files now. `current` is then from before that edit."""

    def refresh(self) -> bool:
        """Whether it has read an edit. One is read once two looks agree, since half a file may be a valid one."""
        before, self._seen = self._seen, stamps()
        if self._seen == self._read or self._seen != before:
            return False
        try:
            loaded, mistake = self._reload(self.current), ""
        except SetupError as error:
            loaded, mistake = self.current, str(error)
        except Exception as error:  # No file may end the watch.
            log.exception("edit_unreadable")
            loaded, mistake = self.current, f"the files cannot be read ({type(error).__name__})"
        if stamps() != self._seen:
            return False  # It may have read some files from before a swap, and some from after.
        self.current, self.mistake, self._read = loaded, mistake, self._seen
        return True


def stamps() -> Stamps:
    """Links are followed, so a swapped ConfigMap shows as new inodes."""
    found: Stamps = {}
    for path in _watched():
        with suppress(OSError):
            facts = os.stat(path)  # noqa: PTH116 (pathlib would triple the cost of each look)
            found[path] = (facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)
    return found


def _watched() -> Iterator[str]:
    yield from FILES
    for top in FOLDERS:
        for folder, subfolders, names in os.walk(top):
            subfolders[:] = [name for name in subfolders if not name.startswith(".") and name != "node_modules"]
            for name in names:
                if not name.startswith(".") and (top != "tools" or _READ_AT_LOAD.search(name)):
                    yield f"{folder}/{name}"
