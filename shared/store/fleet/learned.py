"""Where Redis keeps what was learned. Nothing here needs NumPy."""

import hashlib
from typing import cast

from redis import Redis
from redis.client import NEVER_DECODE

from shared.frozen_model import FrozenModel
from shared.store import keys

FORMAT = 1
"""Raised whenever features or arrays change. It is in the keys, so two releases can share a Redis during an upgrade."""
BLOB = f"kf:learned:{FORMAT}:blob"
DIGEST = f"kf:learned:{FORMAT}:digest"


class Summary(FrozenModel):
    cases: int
    labelled: int
    """Cases whose group a person stands behind."""
    groups: int = 0
    target: float
    threshold: float | None = None
    """None when the router abstains on every case."""
    coverage: float = 0.0
    precision: float | None = None
    """Both by cross-validation, at the threshold."""


def postpone_refresh(redis: Redis, seconds: float) -> None:
    """Keep every scheduler from reading the history for this long."""
    redis.set(keys.REFRESH_LOCK, 1, px=int(1000 * seconds))


def digest_of(blob: bytes) -> str:
    return hashlib.sha256(blob).hexdigest()


def publish(redis: Redis, blob: bytes) -> None:
    redis.mset({BLOB: blob, DIGEST: digest_of(blob)})


def digest(redis: Redis) -> str | None:
    return cast("str | None", redis.get(DIGEST))


def fetch(redis: Redis) -> bytes | None:
    return cast("bytes | None", redis.execute_command("GET", BLOB, **{NEVER_DECODE: True}))  # type: ignore[no-untyped-call]
