"""One spelling for each JSON value, so that digests and signatures can be reproduced."""

import hashlib
import json
from datetime import UTC, datetime
from typing import Any

_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False)


def canonical(value: Any) -> bytes:
    return _ENCODER.encode(value).encode(errors="replace")


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def digest(value: Any) -> str:
    return f"sha256:{sha256(canonical(value))}"


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def cut(text: str, size: int) -> str:
    """At most `size` bytes, ending on a whole character."""
    return text[:size].encode(errors="replace")[:size].decode(errors="ignore")
