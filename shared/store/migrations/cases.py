"""The steps that migrate a `Case`, as a run in flight holds it."""

from typing import Any

from shared.markers import read_log_entry


def parse_log_lines(case: dict[str, Any]) -> dict[str, Any]:
    """Format 1 kept each entry of the log as one line: the action, then its words."""
    log = [read_log_entry(*each.split(" ", 1)) if isinstance(each, str) else each for each in case.get("log", ())]
    return case | {"log": log}
