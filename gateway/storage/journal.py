"""Writing the record: one hash-chained file for each run, every line signed with the project's Ed25519 key."""

import base64
import hashlib
import hmac
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from gateway.canonical import canonical, sha256, timestamp
from gateway.errors import StorageDownError
from gateway.secrecy import without_named_secrets
from gateway.storage.audit.events import JournalReader
from gateway.storage.audit.log import AuditLog
from gateway.storage.db import Database, private_folder
from gateway.storage.syncs import fsync
from shared.errors import SetupError
from shared.runtime.private_files import write_private

VERSION = 2
FIRST_LINK = "0" * 64
MAX_RECORD = 2**20
MAX_FILE = 64 * 2**20
ROOM = 2**20
"""What must be free before a change starts, so that its end can be recorded too."""
ANYTHING_SIGNED = "SELECT 1 FROM claims UNION ALL SELECT 1 FROM audit LIMIT 1"


class JournalFolder:
    """The folder of journals, and the key that signs them."""

    def __init__(self, db: Database) -> None:
        self.db = db
        self.folder = private_folder(db.folder / "journals")
        seed = _seed(db.folder / "audit-signing.key", is_new=not db.one(ANYTHING_SIGNED))
        self.key = Ed25519PrivateKey.from_private_bytes(seed)
        self.public_key = self.key.public_key().public_bytes_raw().hex()
        self.log = AuditLog(db, self.key)
        self._seal_key = hmac.digest(seed, b"kleefleet-result-seal:v1", "sha256")

    @property
    def is_usable(self) -> bool:
        return os.access(self.folder, os.W_OK) and not self.folder.stat().st_mode & 0o022

    def require_room(self) -> None:
        """A real write, since the count of free bytes knows nothing of quotas, inodes or a failing disk."""
        try:
            with tempfile.TemporaryFile(dir=self.folder) as trial:
                trial.write(bytes(ROOM))
        except OSError as error:
            raise StorageDownError(f"the gateway's records cannot be written: {error.strerror}") from error

    def audit(self, name: str) -> dict[str, str]:
        return {"run_id": name.split(".")[1], "path": f"{self.folder}/{name}", "public_key": self.public_key}

    def hash_of(self, name: str) -> str:
        try:
            return sha256((self.folder / name).read_bytes())
        except OSError as error:
            raise StorageDownError(f"the run's journal cannot be read: {error.strerror}") from error

    def seal(self, journal_hash: str, *parts: bytes) -> str:
        """Binds `parts` to every byte of a journal, for a hundredth of the cost of checking its signatures again."""
        return hmac.digest(self._seal_key, "".join([journal_hash, *map(sha256, parts)]).encode(), "sha256").hex()


def _seed(path: Path, *, is_new: bool) -> bytes:
    try:
        if is_new and not path.exists():
            write_private(path, os.urandom(32))
            fsync(path.parent)
        path.chmod(0o600)
        seed = path.read_bytes()
    except OSError as error:
        raise SetupError(f"{path}: {error.strerror}; restore it, since it signed the journals here") from None
    if len(seed) != 32:
        raise SetupError(f"{path}: must be the 32 bytes of an Ed25519 seed")
    return seed


class Journal:
    def __init__(self, journals: JournalFolder, agent_id: str) -> None:
        self._journals, self._agent_id, self._run_id = journals, agent_id, str(uuid4())
        self.name = f"{agent_id}.{self._run_id}.jsonl"
        self.path = journals.folder / self.name
        self.audit = journals.audit(self.name)
        self.iteration = 0
        self._link, self._sequence, self._size = FIRST_LINK, 0, 0
        self._written = hashlib.sha256()
        self._broken = self._listed = False
        self._reader = JournalReader(self.name)

    @property
    def hash(self) -> str:
        """Of every byte that has been written."""
        return self._written.hexdigest()

    def write(self, event: str, **facts: Any) -> None:
        facts = without_named_secrets(facts)
        entry = {
            "sequence": self._sequence,
            "timestamp": timestamp(),
            "agent_id": self._agent_id,
            "iteration": self.iteration,
            "event": {event: facts},
        }
        payload = canonical({"version": VERSION, "run_id": self._run_id, "previous_hash": self._link, "entry": entry})
        line = b'{"payload":%b,"signature":"%b"}\n' % (payload, base64.b64encode(self._journals.key.sign(payload)))
        if self._broken or len(line) > MAX_RECORD or self._size + len(line) > MAX_FILE:
            raise StorageDownError("the run's journal is full or broken")
        try:
            self._append(line)
        except OSError as error:
            self._broken = True
            if not self._size:
                with suppress(OSError):
                    self.path.unlink()
            raise StorageDownError(f"the run's journal cannot be written: {error.strerror}") from error
        self._link, self._sequence, self._size = sha256(line), self._sequence + 1, self._size + len(line)
        self._written.update(line)
        for found in self._reader.read(event, facts):
            self._journals.log.add(found.entry, once=found.once)

    def _append(self, line: bytes) -> None:
        """By name each time, so that a journal that was deleted or altered mid-run stops the run."""
        if not self._size and not self._journals.is_usable:
            raise PermissionError(0, "its folder is missing, read-only or open to others")
        handle = os.open(self.path, os.O_WRONLY | os.O_APPEND | (0 if self._size else os.O_CREAT | os.O_EXCL), 0o600)
        try:
            if os.fstat(handle).st_size != self._size or os.write(handle, line) != len(line):
                raise OSError(0, "the disk is full, or the file was altered")
        finally:
            os.close(handle)

    async def sync(self) -> None:
        """Waits until everything so far, the idempotency record included, is on the disk."""
        await self._journals.db.sync(*self._files())
        self._listed = True

    async def sync_alone(self) -> None:
        """Waits for the journal only, where the database is about to be written and synced anyway."""
        await self._journals.db.syncs.sync(*self._files())

    def _files(self) -> list[Path]:
        return [self.path] if self._listed else [self.path, self._journals.folder]

    def keep(self, scan_id: str, output: str) -> str:
        """Saves a tool's whole output, redacted, beside the journal, and gives the file's name."""
        path = self.path.with_name(f"{self.name}.{scan_id}.out")
        try:
            path.touch(0o600)
            path.write_bytes(output.encode())
        except OSError as error:
            raise StorageDownError(f"the tool's output cannot be kept: {error.strerror}") from error
        return path.name
