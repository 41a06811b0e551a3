"""The keys of an answer, apart from its values."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

KeyPath = tuple[str, ...]
DEPTH = 5
MOST_KEYS = 300
# Any other key may itself be a value: an Id, an address, a person's name.
KEY = re.compile(r"[^\W\d][\w-]{0,47}")
TYPES = {type(None): "null", bool: "boolean", int: "number", float: "number", str: "text", list: "[]", dict: "{}"}


def outline(answers: Sequence[Any]) -> dict[str, str]:
    types: dict[str, dict[str, None]] = {}
    for path, kind in (leaf for answer in answers for leaf in _leaves(answer, "", DEPTH)):
        if path in types or len(types) < MOST_KEYS:
            types.setdefault(path, {})[kind] = None
    return {path.removeprefix(".") or "@": " or ".join(kinds) for path, kinds in types.items()}


def _leaves(value: Any, path: str, depth: int) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict) and value and depth:
        for key, each in value.items():
            yield from _leaves(each, f"{path}.{key if KEY.fullmatch(key) else '*'}", depth - 1)
    elif isinstance(value, list) and value and depth:
        for each in value:
            yield from _leaves(each, f"{path}[]", depth - 1)
    else:
        yield path, TYPES[type(value)]


def columns(objects: Sequence[Any]) -> dict[KeyPath, list[Any]]:
    """Each path's value in every object, with None where an object lacks it."""
    tables = [dict(_nodes(each, ())) for each in objects]
    paths = list(dict.fromkeys(path for table in tables for path in table))[:MOST_KEYS]
    return {path: [table.get(path) for table in tables] for path in paths}


def _nodes(value: Any, path: KeyPath) -> Iterator[tuple[KeyPath, Any]]:
    if isinstance(value, dict) and len(path) < DEPTH:
        for key in filter(KEY.fullmatch, value):
            yield (*path, key), value[key]
            yield from _nodes(value[key], (*path, key))


def jmespath_of(path: KeyPath) -> str:
    return ".".join(
        key if key.isascii() and key.isidentifier() else json.dumps(key, ensure_ascii=False) for key in path
    )
