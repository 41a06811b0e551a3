"""`kleefleet init`: the files under files/, with tokens of this project's own."""

import secrets
from pathlib import Path

from shared.errors import SetupError
from shared.runtime.private_files import write_private

STARTER = Path(__file__).with_name("files")
# Packaging tools leave out files whose names start with a dot.
HIDDEN = ("env", "gitignore")


def write_starter(folder: Path) -> dict[str, bool]:
    """Write each file that does not exist yet, and return for every name whether it was written."""
    # An example that was deleted from a working project must not come back.
    is_new = not (folder / "kleefleet.toml").exists()
    written = {}
    for source in sorted(path for path in STARTER.rglob("*") if path.is_file()):
        name = source.relative_to(STARTER).as_posix()
        if is_new or "/" not in name:
            name = f".{name}" if name in HIDDEN else name
            written[name] = _copy(source, folder / name)
    return written


def _copy(source: Path, target: Path) -> bool:
    text = source.read_text(encoding="utf-8")
    try:
        if target.exists() or target.is_symlink():
            return False
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.name == ".env":
            write_private(target, text.format(operator=secrets.token_hex(20), gateway=secrets.token_hex(20)))
        else:
            target.write_text(text, encoding="utf-8")
    except OSError as error:
        raise SetupError(f"{target}: {error.strerror}") from None
    return True
