"""Passes on what the children log, and keeps their files from growing without end."""

import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

LARGEST_LOG = 20 << 20
HIDDEN = ("event", "level", "timestamp", "process")


class LogRelay:
    def __init__(self, paths: list[Path]) -> None:
        self._read = {path: path.stat().st_size if path.exists() else 0 for path in paths}

    def new_lines(self) -> Iterator[tuple[str, str]]:
        """Each whole line since the last call, with its process's name."""
        for path, offset in self._read.items():
            if not path.exists():
                continue
            with path.open("rb") as log:
                offset = offset if offset <= path.stat().st_size else 0
                log.seek(offset)
                whole, newline, _ = log.read().rpartition(b"\n")
            self._read[path] = offset + len(whole + newline)
            if self._read[path] > LARGEST_LOG:
                # The child holds the file open for appending, so it is emptied in place.
                shutil.copyfile(path, path.with_suffix(".log.1"))
                os.truncate(path, 0)
                self._read[path] = 0
            for line in whole.splitlines():
                yield path.stem, line.decode(errors="replace")


def for_people(name: str, line: str) -> str:
    try:
        record = json.loads(line)
        facts = " ".join(f"{key}={value}" for key, value in record.items() if key not in HIDDEN)
        return f"{record['timestamp'][11:19]} {name:<9} {record['level']:<7} {record['event']} {facts}"
    except (ValueError, KeyError, TypeError, AttributeError):
        return f"{'':8} {name:<9} {line}"
