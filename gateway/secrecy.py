"""Keeping a call's secrets, and any that its tool prints, out of all that the gateway stores or returns."""

import json
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from types import NoneType
from typing import Any
from urllib.parse import quote, quote_plus

from gateway.canonical import cut
from shared.text.redaction import redact

HIDDEN = "[secret]"
LEAST_PART = 4
"""A shorter piece of a secret, left where the output was cut off, is not told from ordinary text."""
LOOK_AHEAD_BYTES = 1000
NAME_END = 40
"""More letters than `_SECRET_NAME` can match."""

# The last word of a name says what it holds: `new_password` is a secret, and `password_age` is not.
_SECRET_NAME = re.compile(
    r"(?i)(?:password|passwd|passphrase|passcode|secret|token|authorization|cookie|credentials?|contrase[nñ]a"
    r"|(?:api|access|private|secret|recovery)[ _-]?key|(?<![a-z])(?:pass|pwd|pin|otp|clave))"
    r"(?:[ _-]?(?:nueva|temporal))?$"
)


def names_a_secret(name: str) -> bool:
    return _ends_as_a_secret(name[-NAME_END:])


@lru_cache(1024)
def _ends_as_a_secret(name_end: str) -> bool:
    """Remembered, since every line of every journal has the same few names."""
    return bool(_SECRET_NAME.search(name_end))


def secret_arguments(args: Mapping[str, Any]) -> list[str]:
    return [str(value) for name, value in args.items() if names_a_secret(name) and value not in (None, "")]


def _spellings(secret: str) -> Iterator[str]:
    """A server that repeats a request repeats the secret as it was escaped."""
    yield from (secret, json.dumps(secret)[1:-1], quote(secret, safe=""), quote_plus(secret))
    yield b64encode(secret.encode(errors="replace")).decode()


def hide(text: str, secrets: Iterable[str], *, is_cut: bool = False) -> str:
    """`text` without these known secrets. If it `is_cut`, it may end in the middle of one."""
    spellings = sorted({each for secret in secrets for each in _spellings(secret)}, key=len, reverse=True)
    if not spellings:
        return text
    text = re.sub("|".join(map(re.escape, spellings)), HIDDEN, text)
    if is_cut:
        starts = (each[:size] for each in spellings for size in range(LEAST_PART, len(each)))
        if left := max(filter(text.endswith, starts), key=len, default=""):
            return text.removesuffix(left) + HIDDEN
    return text


def excerpt(text: str, size: int) -> str:
    """The first `size` bytes, redacted before they are cut, since half a secret is no longer recognised."""
    return text and cut(redact(cut(text, size + LOOK_AHEAD_BYTES)), size)


def without_named_secrets(value: Any) -> Any:
    """A JSON value without what it holds under a secret's name, at any depth."""
    if isinstance(value, (str, int, NoneType)):  # Nearly every value, and asking whether it is a Mapping is slow.
        return value
    if isinstance(value, list):
        return [without_named_secrets(each) for each in value]
    if not isinstance(value, Mapping):
        return value
    return {
        name: HIDDEN if names_a_secret(str(name)) and _is_filled(each) else without_named_secrets(each)
        for name, each in value.items()
    }


def _is_filled(value: Any) -> bool:
    return not isinstance(value, bool) and value not in (None, "")
