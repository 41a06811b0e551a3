"""Text that others wrote, made fit to stand in a note."""

import re
from functools import lru_cache

from shared.gateway.schemas import Params, call_text
from shared.markers import without_marks
from shared.text.plain import shorten
from shared.text.redaction import redact

FIRST_OF_DN = re.compile(r"(?:cn|uid)=((?:[^,\\]|\\.)+),", re.IGNORECASE)


def one_line(text: str, width: int) -> str:
    """Text from a tool, a case or a model, as one short line that holds no secret and no mark."""
    return _line(text[: 20 * width], width)


@lru_cache(maxsize=256)  # A run's notes name the same call and its output many times over.
def _line(text: str, width: int) -> str:
    return shorten(" ".join(without_marks(redact(text)).split()), width)


def call_label(tool: str, args: dict[str, str]) -> str:
    return one_line(call_text(tool, args), 100)


def change_label(tool: str, args: dict[str, str]) -> str:
    """A request's call. An entry goes by the first part of its distinguished name, or the line would show only one."""
    values = (match[1] if (match := FIRST_OF_DN.match(value)) else value for value in args.values())
    return one_line(f"{tool}({', '.join(filter(None, values))})", 160)


def values_text(params: Params) -> str:
    return ", ".join(value if isinstance(value, str) else ", ".join(value) for value in params.values())
