"""A copy of the history and of what was learned under `state_dir`, from which an emptied Redis is filled again."""

import gzip
import zlib
from itertools import islice

from learning.history.closed_case import ClosedCase
from learning.history.progress import History
from shared.frozen_model import FrozenModel
from shared.runtime.logs import log
from shared.runtime.private_files import replacing
from shared.settings import Settings
from shared.store import keys, records
from shared.store.connection import Redis
from shared.store.fleet import learned


class BackupHeader(FrozenModel):
    """The first line of the history's file. Each further line is a closed case."""

    desk: str | None
    notes: dict[str, str]
    sha256: str | None
    """Of the learned file that belongs with it."""


class Backup:
    def __init__(self, settings: Settings, redis: Redis, history: History) -> None:
        self._redis, self._history, self._desk = redis, history, settings.desk.url
        self._state_dir = settings.state_dir
        self.folder = settings.state_dir / "learning"
        self._cases = self.folder / f"history-{keys.HISTORY_FORMAT}.jsonl.gz"
        self._learned = self.folder / f"learned-{keys.LEARNED_FORMAT}.npz"

    def save(self) -> bool:
        """Write both files. False where the folder cannot be written, as in a read-only container."""
        try:
            self._state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.folder.mkdir(mode=0o700, exist_ok=True)
            if blob := learned.fetch(self._redis):
                with replacing(self._learned) as file:
                    file.write(blob)
            digest = learned.digest_of(blob) if blob else None
            header = BackupHeader(desk=self._desk, notes=self._history.notes(), sha256=digest)
            with replacing(self._cases) as file, gzip.open(file, "wt", compresslevel=3, encoding="utf-8") as lines:
                lines.write(header.model_dump_json() + "\n")
                lines.writelines(line + "\n" for line in self._history.lines())
        except OSError as error:
            log.warning("learning_not_saved", folder=str(self.folder), cause=error.strerror)
            return False
        return True

    def restore(self) -> None:
        """Fill Redis from the files, if they are this desk's and Redis holds nothing as new."""
        if not self._cases.is_file():
            return
        try:
            with gzip.open(self._cases, "rt", encoding="utf-8") as lines:
                header = BackupHeader.model_validate_json(next(lines))
                if not self._is_wanted(header):
                    return
                self._restore_learned(header)  # First, since workers are routing without it.
                while batch := [records.parse(ClosedCase, line) for line in islice(lines, 500)]:
                    self._history.add(batch)
            self._history.note({"changes": "0", **header.notes})
        except (OSError, EOFError, ValueError, StopIteration, zlib.error) as error:
            log.warning("learning_not_restored", file=str(self._cases), cause=type(error).__name__)
        else:
            log.info("learning_restored", cases=len(self._history))

    def _is_wanted(self, header: BackupHeader) -> bool:
        held = self._history.notes()
        is_newer = records.number(header.notes.get("trained_at")) > records.number(held.get("trained_at"))
        return header.desk == self._desk and (is_newer or not held)

    def _restore_learned(self, header: BackupHeader) -> None:
        blob = self._learned.read_bytes() if self._learned.is_file() else b""
        if learned.digest_of(blob) == header.sha256:
            learned.publish(self._redis, blob)

    def forget(self) -> None:
        self._cases.unlink(missing_ok=True)
        self._learned.unlink(missing_ok=True)
