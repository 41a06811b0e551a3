"""A copy of the history and of what was learned under `state_dir`, from which an emptied Redis is filled again."""

import gzip
import json
import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO

import structlog
from redis import Redis

from learning.history import progress as history_store
from learning.history.closed_case import ClosedCase
from learning.history.progress import History
from shared.settings import Settings
from shared.store.fleet import learned

log = structlog.get_logger()


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """The file is private, and is never seen half written."""
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".", delete=False) as draft:
        try:
            yield draft
            draft.flush()
            os.fsync(draft.fileno())
            Path(draft.name).replace(path)
        finally:
            Path(draft.name).unlink(missing_ok=True)


class Backup:
    def __init__(self, settings: Settings, redis: Redis, history: History) -> None:
        self._redis, self._history, self._desk = redis, history, settings.desk.url
        self._state_dir = settings.state_dir
        self.folder = settings.state_dir / "learning"
        self._cases = self.folder / f"history-{history_store.FORMAT}.jsonl.gz"
        self._learned = self.folder / f"learned-{learned.FORMAT}.npz"

    def save(self) -> bool:
        """False where the folder cannot be written, as in a read-only container."""
        try:
            self._state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.folder.mkdir(mode=0o700, exist_ok=True)
            if blob := learned.fetch(self._redis):
                with _replacing(self._learned) as file:
                    file.write(blob)
            digest = learned.digest_of(blob) if blob else None
            header = {"desk": self._desk, "notes": self._history.notes(), "sha256": digest}
            with _replacing(self._cases) as file, gzip.open(file, "wt", compresslevel=3, encoding="utf-8") as lines:
                lines.write(json.dumps(header) + "\n")
                lines.writelines(line + "\n" for line in self._history.lines())
        except OSError as error:
            log.warning("learning_not_saved", folder=str(self.folder), cause=error.strerror)
            return False
        return True

    def restore(self) -> None:
        """Only when Redis holds nothing as new, and only for the desk that it came from."""
        if not self._cases.is_file():
            return
        try:
            with gzip.open(self._cases, "rt", encoding="utf-8") as lines:
                header = json.loads(next(lines))
                held = self._history.notes()
                is_newer = float(header["notes"].get("trained_at", 0)) > float(held.get("trained_at", 0))
                if header["desk"] != self._desk or (held and not is_newer):
                    return
                # First, since workers are routing without it.
                blob = self._learned.read_bytes() if self._learned.is_file() else b""
                if learned.digest_of(blob) == header["sha256"]:
                    learned.publish(self._redis, blob)
                while batch := [ClosedCase.model_validate_json(line) for line in islice(lines, 500)]:
                    self._history.add(batch)
            self._history.note({"changes": "0", **header["notes"]})
        except (OSError, EOFError, ValueError, KeyError, StopIteration, zlib.error) as error:
            log.warning("learning_not_restored", file=str(self._cases), cause=type(error).__name__)
        else:
            log.info("learning_restored", cases=len(self._history))

    def forget(self) -> None:
        self._cases.unlink(missing_ok=True)
        self._learned.unlink(missing_ok=True)
