"""An agent file's `webhook` blocks: a path of its own, a sender's signature, and a filter."""

import re
from dataclasses import dataclass, field
from typing import Any

from shared.settings.gateway import Sender

JSON_PATH = re.compile(r"\$(\.[\w-]+|\[[0-9]{1,6}\])+")


@dataclass(frozen=True)
class Filter:
    json_path: str
    tests: dict[str, str]
    """`equals`, `contains` or both. With neither, the field only has to be there."""

    def passes(self, body: Any) -> bool:
        value = body
        for name, index in re.findall(r"\.([\w-]+)|\[([0-9]+)\]", self.json_path):
            try:
                value = value[name] if name else value[int(index)]
            except (LookupError, TypeError):
                return False
        if value is None:
            return False
        text = str(value).lower() if isinstance(value, bool) else str(value)
        return self.tests.get("equals", text) == text and self.tests.get("contains", "") in text


@dataclass(frozen=True)
class Hook:
    name: str
    line: int
    agent: str
    path: str
    sender: Sender
    secret: str = field(repr=False)
    """As written, which is usually a reference."""
    filters: tuple[Filter, ...] = ()
    key: bytes | None = field(default=None, repr=False)
    """The secret itself. Until it is found, the path is closed."""
