"""Copying a pack's files into a project."""

from pathlib import Path
from typing import Literal

from shared.errors import SetupError

PACKS = Path(__file__).parent
Fate = Literal["written", "unchanged", "kept"]


def pack_names() -> list[str]:
    return sorted(path.parent.name for path in PACKS.glob("*/runbooks"))


def add_pack(name: str, folder: Path) -> dict[str, Fate]:
    """Writes each file that the project lacks. One that differs from the pack's is the operator's, and is `kept`."""
    if name not in pack_names():
        raise SetupError(f"there is no pack named {name!r}; the packs are: {', '.join(pack_names())}")
    sources = {path.relative_to(PACKS / name).as_posix(): path for path in sorted((PACKS / name).rglob("*.toml"))}
    return {file: _copy(source.read_bytes(), folder / file) for file, source in sources.items()}


def _copy(content: bytes, target: Path) -> Fate:
    try:
        if target.exists() or target.is_symlink():
            return "unchanged" if target.is_file() and target.read_bytes() == content else "kept"
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content)
    except OSError as error:
        raise SetupError(f"{target}: {error.strerror}") from None
    return "written"
