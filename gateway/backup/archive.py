"""A backup's file: a gzipped tar of the database, the signing key, the journals, what was learned and the ledger."""

import hashlib
import io
import re
import sqlite3
import tarfile
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import IO, Literal

from pydantic import ValidationError

from gateway.canonical import timestamp
from shared.errors import FleetError, SetupError
from shared.frozen_model import FrozenModel

MANIFEST = "manifest.json"
DATABASE, KEY = "gateway/gateway.sqlite", "gateway/audit-signing.key"
LEDGER = "report/ledger.txt"
FOLDERS = ("gateway/journals", "learning")
"""Not `gateway/secrets`: with its keys, a backup would hold every new password that waits to be shown."""
_PART = r"[^/.\x00][^/\x00]*"
_MEMBER = re.compile(rf"{re.escape(DATABASE)}|{re.escape(KEY)}|gateway/journals/{_PART}|learning(/{_PART})+")


class Manifest(FrozenModel):
    format: Literal[1] = 1
    made: str
    files: dict[str, str]
    """The SHA-256 of each file, by its path in the archive."""

    def count(self, folder: str) -> int:
        return sum(name.startswith(f"{folder}/") for name in self.files)


def write_backup(state_dir: Path, output: IO[bytes], ledger: Path | None = None) -> Manifest:
    """`ledger` is a copy of the monthly report's records."""
    made, digests = timestamp(), {}
    with tarfile.open(fileobj=output, mode="w|gz") as archive:
        for name, path in _sources(state_dir, ledger):
            with suppress(FileNotFoundError), path.open("rb") as file:  # An old journal may be pruned meanwhile.
                digests[name] = _add(archive, name, file)
        if not digests:
            raise SetupError(f"state_dir: {state_dir} holds nothing to back up; run this where the gateway runs")
        if DATABASE in digests and KEY not in digests:
            raise SetupError(f"{state_dir / KEY}: is missing, and no gateway could start from a backup without it")
        manifest = Manifest(made=made, files=digests)
        _add(archive, MANIFEST, io.BytesIO(manifest.model_dump_json().encode()))
    return manifest


def unpack(source: IO[bytes], folder: Path) -> Manifest:
    """Unpack into an empty folder. Raises unless it is a whole backup."""
    digests: dict[str, str] = {}
    try:
        with tarfile.open(fileobj=source, mode="r|gz") as archive:
            for member in archive:
                is_known = member.name in (MANIFEST, LEDGER) or _MEMBER.fullmatch(member.name)
                if not (is_known and member.isfile() and (content := archive.extractfile(member))):
                    raise FleetError(f"this is not a kleefleet backup: it holds {member.name[:100]!r}")
                digests[member.name] = _write(content, folder / member.name)
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise FleetError(f"this is not a whole kleefleet backup: {error}") from None
    if digests.pop(MANIFEST, None) is None:
        raise FleetError("this is not a whole kleefleet backup: it has no manifest")
    try:
        manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
    except ValidationError:
        raise FleetError("the backup's manifest is damaged, or was written by a newer kleefleet") from None
    if damaged := sorted(name for name, _ in digests.items() ^ manifest.files.items()):
        raise FleetError(f"the backup is damaged: {damaged[0]} is not as it was written")
    return manifest


def _sources(state_dir: Path, ledger: Path | None) -> Iterator[tuple[str, Path]]:
    """The database comes first. Journals only grow, so those copied after it hold all that it refers to."""
    if (state_dir / DATABASE).is_file():
        with tempfile.TemporaryDirectory(dir=state_dir, prefix=".backup-") as scratch:
            yield DATABASE, _snapshot(state_dir / DATABASE, Path(scratch) / "copy")
        yield KEY, state_dir / KEY
    for folder in FOLDERS:
        for path in sorted((state_dir / folder).rglob("*")):
            name = path.relative_to(state_dir).as_posix()
            if _MEMBER.fullmatch(name) and path.is_file():
                yield name, path
    if ledger:
        yield LEDGER, ledger


def _snapshot(database: Path, copy: Path) -> Path:
    """One moment of the database, which holds up no writer."""
    try:
        with closing(sqlite3.connect(database, timeout=10)) as live, closing(sqlite3.connect(copy)) as snapshot:
            live.backup(snapshot)
    except sqlite3.Error as error:
        raise FleetError(f"{database}: {error}") from None
    return copy


class _Hashing(io.RawIOBase):
    """Hashes exactly what is read through it, since a journal may grow while it is copied."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.hash = file, hashlib.sha256()

    def read(self, size: int = -1) -> bytes:
        self.hash.update(data := self._file.read(size))
        return data


def _add(archive: tarfile.TarFile, name: str, file: IO[bytes]) -> str:
    member = tarfile.TarInfo(name)
    member.size, member.mode = file.seek(0, io.SEEK_END), 0o600
    file.seek(0)
    archive.addfile(member, reader := _Hashing(file))
    return reader.hash.hexdigest()


def _write(content: IO[bytes], path: Path) -> str:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch(0o600)
    reader = _Hashing(content)
    with path.open("wb") as file:
        while block := reader.read(2**20):
            file.write(block)
    return reader.hash.hexdigest()
