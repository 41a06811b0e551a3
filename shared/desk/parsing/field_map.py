"""Reading the desk's answers by fact, so that nothing else in the fleet knows one of the desk's keys.

The guide gives few response shapes, so each default is a JMESPath of likely spellings. Defaults ignore letter case,
accents and underscores, and pass over a value of the wrong kind. `[desk.fields]` replaces any of them, exactly.
"""

import html
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

import jmespath
from dateutil import parser as dates
from jmespath.exceptions import JMESPathError

from shared.desk.parsing.default_fields import DEFAULTS
from shared.errors import SetupError
from shared.text.normalize import fold_name

_fold_key = lru_cache(maxsize=4096)(fold_name)


def _paths(expression: str) -> dict[str, int]:
    paths = (".".join(map(fold_name, path.split("."))) for path in expression.split(" || ") if path)
    return {path: rank for rank, path in enumerate(dict.fromkeys(paths))}


_RANKS = {fact: _paths(expression) for fact, expression in DEFAULTS.items()}
_KNOWN_PATHS = frozenset().union(*_RANKS.values())


class _Shape(dict[str, list[str]]):
    """Where each fact stands in objects that have these paths, the likeliest first. A desk has only a few shapes."""

    def __init__(self, paths: frozenset[str]) -> None:
        self._paths = paths

    def __missing__(self, fact: str) -> list[str]:
        ranks = _RANKS[fact]
        found = self[fact] = sorted(ranks.keys() & self._paths, key=ranks.__getitem__)
        return found


_shape = lru_cache(maxsize=64)(_Shape)


def _flattened(data: Any, prefix: str = "", depth: int = 3) -> Iterator[tuple[str, Any]]:
    """Each value within `data`, with its dotted and folded path."""
    if isinstance(data, dict) and depth:
        for key, value in data.items():
            path = prefix + _fold_key(key)
            yield path, value
            if isinstance(value, dict):
                yield from _flattened(value, f"{path}.", depth - 1)


def whole_number(value: Any) -> int | None:
    digits = str(value).strip()
    return int(digits) if digits.isdecimal() and len(digits) < 20 else None


def _moment(text: str) -> float | None:
    if (epoch := whole_number(text)) is not None:
        return epoch or None
    with suppress(ValueError, OverflowError):
        when = datetime.fromisoformat(text) if text[:4].isdecimal() else dates.parse(text, dayfirst=True)
        return when.replace(tzinfo=when.tzinfo or UTC).timestamp()
    return None  # PHP's 0000-00-00, among others.


class MappedObject:
    """One object of an answer, read by fact."""

    def __init__(self, data: Any, fields: "FieldMap", overrides: dict[str, Any]) -> None:
        self.data = data
        self.fields = fields
        self._overrides = overrides
        self._flat = dict(_flattened(data))
        self._paths = _shape(_KNOWN_PATHS.intersection(self._flat))

    def values(self, fact: str) -> list[Any]:
        """Every candidate, the likeliest first."""
        if fact in self._overrides:
            try:
                return [self._overrides[fact].search(self.data)]
            except JMESPathError:
                return []
        if fact == "assignee_id" and "assignee" in self._overrides:
            return []
        return [self._flat[path] for path in self._paths[fact]]

    def texts(self, fact: str) -> list[str]:
        values = self.values(fact)
        return [text for value in values if type(value) in (str, int, float) and (text := str(value).strip())]

    def text(self, fact: str) -> str:
        return next(iter(self.texts(fact)), "")

    def name(self, fact: str) -> str:
        """The fact as a short label. A desk writes "0" for nobody, so that is passed over."""
        return next((html.unescape(text[:200]) for text in self.texts(fact) if text != "0"), "")

    def number(self, fact: str) -> int | None:
        return next((number for text in self.texts(fact) if (number := whole_number(text)) is not None), None)

    def flag(self, fact: str) -> bool | None:
        scalars = (fold_name(str(value)) for value in self.values(fact) if type(value) in (str, int, bool))
        return next((word in ("1", "true", "si", "yes", "s", "y") for word in scalars), None)

    def moment(self, fact: str) -> float | None:
        return next((moment for text in self.texts(fact) if (moment := _moment(text))), None)

    def items(self, fact: str) -> list[Any] | None:
        return next((found for value in self.values(fact) if (found := as_list(value)) is not None), None)


def as_list(value: Any) -> list[Any] | None:
    """The value as a list, or None. PHP sends a list with gaps in its indices as an object."""
    if isinstance(value, dict) and all(key.isdecimal() for key in value):
        return list(value.values())
    return value if isinstance(value, list) else None


class FieldMap:
    """Where each fact stands in this desk's answers: the defaults, with the operator's overrides."""

    def __init__(self, overrides: dict[str, str]) -> None:
        self._overrides = {fact: _compiled(fact, expression) for fact, expression in overrides.items()}

    def of(self, data: Any) -> MappedObject:
        return MappedObject(data, self, self._overrides)

    def is_set(self, fact: str) -> bool:
        """The operator has said where it is."""
        return fact in self._overrides


def _compiled(fact: str, expression: str) -> Any:
    if fact not in DEFAULTS:
        raise SetupError(f"kleefleet.toml: desk.fields.{fact}: no such fact; they are {', '.join(DEFAULTS)}")
    try:
        return jmespath.compile(expression)
    except JMESPathError:
        raise SetupError(f"kleefleet.toml: desk.fields.{fact}: {expression!r} is not a JMESPath") from None


class MissingFactError(SetupError):
    """The desk's answer lacks a fact that the fleet cannot work without."""

    def __init__(self, fact: str, operation: str) -> None:
        super().__init__(
            f"the desk's answer to `{operation}` has no `{fact}` where the fleet looks. Run `kleefleet doctor`,"
            f" and set {fact} under [desk.fields] in kleefleet.toml."
        )
        self.fact = fact
