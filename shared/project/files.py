"""Finding an operator's files in a project folder, among whatever else editors and people leave there."""

from collections.abc import Callable
from pathlib import Path

from shared.errors import SetupError

IGNORED_ENDINGS = (
    "~",
    "#",
    ".bak",
    ".orig",
    ".old",
    ".swp",
    ".tmp",
    ".rej",
    ".disabled",
    ".example",
    ":zone.identifier",
)


def _refuse(path: Path, why: str) -> None:
    raise SetupError(f"{path}: {why}")


def project_files(
    folder: Path, suffix: str, *, mistaken: tuple[str, ...] = (), on_mistake: Callable[[Path, str], None] = _refuse
) -> dict[str, Path]:
    """Files by their name without `suffix`. One that was surely meant to load and would not is a mistake."""
    try:
        paths = sorted(folder.iterdir()) if folder.exists() else []
    except OSError as error:
        raise SetupError(f"{folder}: {error.strerror}") from None
    found: dict[str, Path] = {}
    for path in paths:
        lower = path.name.lower()
        if lower.startswith((".", "~")) or lower.endswith(IGNORED_ENDINGS) or path.is_dir():
            continue
        if lower.endswith(suffix):
            if found.setdefault(path.name[: -len(suffix)], path) != path:
                on_mistake(path, "another file has the same name")
        elif f"{suffix}." in lower or lower.endswith(mistaken):
            on_mistake(path, f"would not be loaded; its name must end in {suffix} (or .disabled to skip it)")
    return found
