"""The steps that migrate a `FullScan`."""

from typing import Any


def rename_position(scan: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had other names for two fields."""
    renamed = {"lane": "filter_set", "leg": "phase"}
    return {renamed.get(name, name): value for name, value in scan.items()}
