"""The stored position of a full scan. It stands alone so that both its migration and its store can import it."""

from typing import Literal

from shared.frozen_model import FrozenModel

Phase = Literal["unassigned", "all"]
"""A fresh fleet first takes a quick look at the unassigned cases, so that it starts on the most urgent work."""


class FullScan(FrozenModel):
    format: Literal[2] = 2
    began: float
    names: list[str]
    """The fleet's possible names on the desk. A new one turns some technicians' cases into orphans of the fleet."""
    phase: Phase = "unassigned"
    filter_set: int = 0
    """Which of the scope's sets of filters is being listed."""
    page: int = 1
    """The next one to read."""
    backwards: bool = False
    pages: int = 0
    """How many have been read."""
    advanced: float = 0
    """When the last one was."""
    ended: float | None = None
