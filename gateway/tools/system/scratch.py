"""A call's private folder, for `{_output_file}` and the input of a parsing program. It lasts as long as the call."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

OUTPUT_FILE = "output"


def scratch_path(scan_id: str) -> Path:
    return Path(tempfile.gettempdir()) / f"kleefleet-{scan_id}"


@contextmanager
def scratch_folder(path: Path) -> Iterator[Path]:
    path.mkdir(mode=0o700)
    try:
        yield path
    finally:
        shutil.rmtree(path, ignore_errors=True)


def written_output(folder: Path, limit: int) -> bytes | None:
    """The start of the output file, if the tool wrote one. A link is not followed: it could lead out of a sandbox."""
    try:
        handle = os.open(folder / OUTPUT_FILE, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return None
    try:
        return os.read(handle, limit) if stat.S_ISREG(os.fstat(handle).st_mode) else None
    finally:
        os.close(handle)
