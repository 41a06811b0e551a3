"""Prints a project folder as Helm values: python3 helm/project_values.py FOLDER > project.json"""

import json
import re
import sys
from pathlib import Path

FOLDERS = ("agents", "keys", "knowledge", "policies", "runbooks", "scope", "tools")
PARTS = ("kleefleet.toml", "mcp-config.toml", "toolclad.toml", *FOLDERS)
ARTICLES = (".md", ".markdown", ".html", ".htm", ".txt")
# Helm reads this JSON as YAML, which refuses these characters unless they are escaped, and emoji if they are.
NOT_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def project_files(folder: Path) -> dict[str, str]:
    """Only what the fleet reads, and nothing hidden, so that .env and the state folder stay on this machine."""
    files = {}
    for path in sorted(each for part in PARTS for each in (folder / part, *(folder / part).rglob("*"))):
        name = path.relative_to(folder)
        if path.is_file() and not any(part.startswith(".") for part in name.parts):
            try:
                files[name.as_posix()] = path.read_text(encoding="utf-8-sig")
            except UnicodeDecodeError:
                if name.parts[0] == "knowledge" and path.suffix.lower() not in ARTICLES:
                    continue  # An article's pictures, which the fleet does not read.
                sys.exit(f"{path}: not UTF-8 text. Move it out, or mount the project with project.volume.")
            except OSError as error:
                sys.exit(f"{path}: {error.strerror}")
    return files


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    if not (found := project_files(Path(sys.argv[1]))):
        sys.exit(f"{sys.argv[1]}: not a project folder: it has none of {', '.join(PARTS)}")
    text = json.dumps({"project": {"files": found}}, indent=2, ensure_ascii=False) + "\n"
    sys.stdout.buffer.write(NOT_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", text).encode())
