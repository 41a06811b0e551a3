"""The phrases for one kind of reader, in each of its languages."""

import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Phrasebook:
    folder: str
    """Where its files are, as a glob under this package. Each is named by its language's code, as `es.toml` is."""

    def languages(self) -> list[str]:
        return _languages(self.folder)

    def phrases(self, language: str) -> Mapping[str, str]:
        """Every phrase of a language, by its dotted key. Files of the same language are read as one."""
        return _phrases(self.folder, language)


NOTES = Phrasebook(".")
"""What the fleet writes on the desk."""
EXPLANATIONS = Phrasebook("explanations")
CONSENT = Phrasebook("consent")
CONSOLE = Phrasebook("console/*")
MESSAGES = Phrasebook("messages/*")
PACK_TOOLS = Phrasebook("packs")
"""The descriptions of the packs' tools, by their English."""


@cache
def _languages(folder: str) -> list[str]:
    return sorted({path.stem for path in FOLDER.glob(f"{folder}/*.toml")})


@cache
def _phrases(folder: str, language: str) -> Mapping[str, str]:
    paths = sorted(path for path in FOLDER.glob(f"{folder}/*.toml") if path.stem == language)
    return {key: phrase for path in paths for key, phrase in _flatten(tomllib.loads(path.read_text("utf-8")))}


def _flatten(table: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", str(value)
