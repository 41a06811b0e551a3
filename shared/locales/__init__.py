"""Translations of all that the fleet writes to requesters and technicians, and in reports.

Each language is one TOML file in this folder, named by its code. Logs, alerts and the command line stay in English.
"""

import tomllib
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.resources import files


def translate(language: str, key: str, /, **values: object) -> str:
    """The phrase under `key`, such as "note.retry", with its named placeholders filled from `values`."""
    return phrases(language)[key].format(**values)


@cache
def languages() -> list[str]:
    """The codes of the languages that have a file."""
    names = (each.name for each in files(__name__).iterdir())
    return sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml"))


def known_language(code: str) -> str:
    """Returns `code`, or raises ValueError if that language has no file."""
    if code not in languages():
        raise ValueError(f"must be one of {', '.join(languages())}")
    return code


@cache
def phrases(language: str) -> Mapping[str, str]:
    """Every phrase of a language, by its dotted key."""
    text = (files(__name__) / f"{language}.toml").read_text(encoding="utf-8")
    return dict(_flatten(tomllib.loads(text)))


def _flatten(table: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", str(value)
