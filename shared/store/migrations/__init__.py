"""The one place where a stored record of an earlier format becomes one of today's.

A record says its version in its field `format`, and one without that field is format 1. To change a record's shape,
raise its `format` and append a step to its row of STEPS. `records.read` applies the steps on every read, so nothing
in Redis has to be rewritten at an upgrade.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from shared.case import Case
from shared.store.full_scan_record import FullScan
from shared.store.migrations import cases, full_scans, runs

Step = Callable[[dict[str, Any]], dict[str, Any]]
"""Takes a record's JSON in one format and returns it in the next. It need not set `format`."""

STEPS: Mapping[type[BaseModel], Sequence[Step]] = {
    Case: [cases.parse_log_lines],
    FullScan: [full_scans.rename_position],
    **runs.STEPS,
}
"""The first step reads format 1, the second format 2, and so on. A record with no row is at format 1."""


def current_format(model: type[BaseModel]) -> int:
    return 1 + len(STEPS.get(model, ()))


def format_of(stored: dict[str, Any]) -> int:
    found = stored.get("format", 1)
    if type(found) is not int or found < 1:
        raise ValueError("the record's format is not a version")
    return found


def migrate(model: type[BaseModel], stored: dict[str, Any]) -> dict[str, Any]:
    """Bring a record's JSON to the current format. Raises ValueError if it is damaged or of a later format."""
    found = format_of(stored)
    if found > current_format(model):
        raise ValueError("a newer version wrote the record")
    for reached, step in enumerate(STEPS.get(model, ())[found - 1 :], found + 1):
        try:
            stored = step(stored) | {"format": reached}
        except (LookupError, TypeError, AttributeError) as error:
            raise ValueError("the record does not have the shape of its format") from error
    return stored
