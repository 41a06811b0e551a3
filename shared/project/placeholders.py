"""The `{name}` templates of runbooks and tool manifests. `{{` and `}}` stand for braces."""

import re
from collections.abc import Callable

_PART = re.compile(r"\{\{|\{(\w+(?::\w+)?)\}|\}\}")


def placeholders(template: str) -> list[str]:
    return [name for name in _PART.findall(template) if name]


def fill(template: str, value_of: Callable[[str], str]) -> str:
    """In one pass, so that a value is never read as a template."""
    # Without a `{{`, a `}}` is the end of nested JSON.
    kept = 1 if "{{" in template else 2
    return _PART.sub(lambda part: value_of(part[1]) if part[1] else part[0][:kept], template)
