"""The gateway's SQLite file, in a private folder that one gateway owns at a time.

Statements run on the event loop, so a read and the write that follows it cannot be interleaved. A commit survives
the process at once. It survives the machine after `sync`, which waits in a thread, and comes before any effect.
"""

import fcntl
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

from gateway.errors import StorageDownError
from gateway.storage.syncs import GroupSync
from shared.errors import SetupError

SCHEMA = files("gateway.storage").joinpath("schema")
VERSION = sum(each.name.endswith(".sql") for each in SCHEMA.iterdir())
"""`schema/N.sql` takes a database from version N - 1 to N."""


def private_folder(path: Path) -> Path:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.mkdir(mode=0o700, exist_ok=True)
        # A volume's mount may have opened it to the group again.
        path.chmod(0o700)
    except OSError as error:
        raise SetupError(f"state_dir: cannot use {path}: {error.strerror}") from None
    return path.resolve()


class Database:
    def __init__(self, state_dir: Path) -> None:
        self.folder = private_folder(state_dir / "gateway")
        path = self.folder / "gateway.sqlite"
        self.log = path.with_name(f"{path.name}-wal")
        self.syncs = GroupSync()
        self._synced = -1
        try:
            self._lock = (self.folder / "lock").open("a")
            self._connection = sqlite3.connect(path, isolation_level=None, timeout=2)
            self._connection.row_factory = sqlite3.Row
            self._connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
            version = self._connection.execute("PRAGMA user_version").fetchone()[0]
            for step in range(version + 1, VERSION + 1):
                changes = SCHEMA.joinpath(f"{step}.sql").read_text()
                self._connection.executescript(f"BEGIN IMMEDIATE; {changes} PRAGMA user_version = {step}; COMMIT")
        except (sqlite3.Error, OSError) as error:
            raise SetupError(f"{path}: {error}") from None
        if version > VERSION:
            raise SetupError(f"{path}: was written by a newer kleefleet; upgrade this one")

    def take_ownership(self) -> bool:
        """False while a gateway is running on this folder."""
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def run(self, statement: str, *values: Any) -> sqlite3.Cursor:
        try:
            return self._connection.execute(statement, values)
        except sqlite3.Error as error:
            raise StorageDownError(f"the gateway's database failed: {error}") from error

    def one(self, statement: str, *values: Any) -> sqlite3.Row | None:
        rows: list[sqlite3.Row] = self.run(statement, *values).fetchall()
        return rows[0] if rows else None

    def fact(self, name: str) -> Any:
        row = self.one("SELECT value FROM facts WHERE name = ?", name)
        return row[0] if row else None

    def set_fact(self, name: str, value: str | float) -> None:
        self.run("INSERT OR REPLACE INTO facts VALUES (?, ?)", name, value)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commits all or nothing. Nothing may be awaited inside. One within another is part of it."""
        if self._connection.in_transaction:
            yield
            return
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            self.run("COMMIT")
        finally:
            self._connection.rollback()

    async def sync(self, *also: Path) -> None:
        changes = self._connection.total_changes
        paths = also if changes == self._synced else (*also, self.log)
        if paths:
            await self.syncs.sync(*paths)
        self._synced = max(self._synced, changes)

    def close(self) -> None:
        self._connection.close()
        self._lock.close()
