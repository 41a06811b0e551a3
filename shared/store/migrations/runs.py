"""The steps that migrate the records of a case: `Entry`, `Run` and `CaseState`."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

STEPS: dict[type[BaseModel], list[Callable[[dict[str, Any]], dict[str, Any]]]] = {}
