"""Prints a project folder as Helm values: python3 helm/project_values.py FOLDER > project.json"""

import json
import sys
from pathlib import Path

PARTS = ("kleefleet.toml", "toolclad.toml", "agents", "keys", "knowledge", "policies", "runbooks", "scope", "tools")


def project_files(folder: Path) -> dict[str, str]:
    """Only what the fleet reads, and nothing hidden, so that .env and the state folder stay on this machine."""
    files = {}
    for path in sorted(each for part in PARTS for each in (folder / part, *(folder / part).rglob("*"))):
        name = path.relative_to(folder)
        if path.is_file() and not any(part.startswith(".") for part in name.parts):
            try:
                files[name.as_posix()] = path.read_text(encoding="utf-8-sig")
            except UnicodeDecodeError:
                sys.exit(f"{path}: not UTF-8 text. Move it out, or mount the project with project.volume.")
            except OSError as error:
                sys.exit(f"{path}: {error.strerror}")
    return files


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    if not (found := project_files(Path(sys.argv[1]))):
        sys.exit(f"{sys.argv[1]}: not a project folder: it has none of {', '.join(PARTS)}")
    sys.stdout.buffer.write(json.dumps({"project": {"files": found}}, indent=2, ensure_ascii=False).encode() + b"\n")
