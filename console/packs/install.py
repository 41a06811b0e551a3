"""The packs that there are, and copying one's files into a project."""

from pathlib import Path
from typing import Literal

from shared.errors import SetupError
from shared.toml_file import StrictConfig, load

PACKS = Path(__file__).parent
PLACEHOLDER = "CHANGE-ME"
"""Stands in a pack's files for what only the operator knows."""
Fate = Literal["written", "unchanged", "kept"]


class Pack(StrictConfig):
    """A folder's `pack.toml`."""

    name: str
    about: str
    programs: list[str] = []
    """What the gateway's machine must have. The shipped image has none of them."""
    steps: list[str]
    """What is left for the operator to do."""

    @property
    def files(self) -> dict[str, Path]:
        """Each by its place in a project."""
        folder = PACKS / self.name
        return {path.relative_to(folder).as_posix(): path for path in sorted(folder.glob("*/**/*")) if path.is_file()}


def all_packs() -> dict[str, Pack]:
    return {path.parent.name: load(Pack, path, name=path.parent.name) for path in sorted(PACKS.glob("*/pack.toml"))}


def add_pack(name: str, folder: Path) -> dict[str, Fate]:
    """Writes each file that the project lacks. One that differs from the pack's is the operator's, and is `kept`."""
    packs = all_packs()
    if name not in packs:
        raise SetupError(f"there is no pack named {name!r}; the packs are: {', '.join(packs)}")
    return {file: copy_new(source.read_bytes(), folder / file) for file, source in packs[name].files.items()}


def copy_new(content: bytes, target: Path) -> Fate:
    try:
        if target.exists() or target.is_symlink():
            return "unchanged" if target.is_file() and target.read_bytes() == content else "kept"
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content)
    except OSError as error:
        raise SetupError(f"{target}: {error.strerror}") from None
    return "written"
