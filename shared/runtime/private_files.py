"""Writing a file that no other user can read, and that is never seen half written."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Yield a draft that takes the place of `path` when the block ends. After an error, `path` is as it was."""
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".", delete=False) as draft:
        try:
            yield draft
            draft.flush()
            os.fsync(draft.fileno())
            Path(draft.name).replace(path)
        finally:
            Path(draft.name).unlink(missing_ok=True)


def write_private(path: Path, content: str | bytes) -> None:
    """Replace `path` with `content`. Text is written as UTF-8."""
    with replacing(path) as draft:
        draft.write(content.encode() if isinstance(content, str) else content)
