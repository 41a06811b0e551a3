"""Translations of all that the fleet writes to requesters and technicians, and in reports.

Each language is one TOML file in this folder, named by its code. Logs, alerts and the command line stay in English.
"""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files

from shared.locales.phrase_file import read_phrases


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
    return read_phrases(files(__name__) / f"{language}.toml")
