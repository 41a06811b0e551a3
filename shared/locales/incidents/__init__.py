"""What a case's notes say of its incident, and of a hold that it meets."""

import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files


def phrase(language: str, key: str, /, **values: object) -> str:
    return phrases(language)[key].format(**values)


@cache
def phrases(language: str) -> Mapping[str, str]:
    """In English if the language has no file."""
    path = files(__name__) / f"{language}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8")) if path.is_file() else phrases("en")
