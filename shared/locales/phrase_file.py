"""Reading a TOML file of phrases. The desk's notes, the approvers' pages and the console each have their own."""

import tomllib
from collections.abc import Iterator, Mapping
from importlib.resources.abc import Traversable


def read_phrases(file: Traversable) -> dict[str, str]:
    """Every phrase in `file`, by its dotted key."""
    return dict(_flatten(tomllib.loads(file.read_text(encoding="utf-8"))))


def _flatten(table: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", str(value)
