"""Where Redis keeps what was learned. Nothing here needs NumPy."""

import hashlib
from typing import cast

from redis import Redis
from redis.client import NEVER_DECODE

from shared.frozen_model import FrozenModel
from shared.store import keys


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
    embeddings: str | None = None
    embeddings_digest: str | None = None
    """The name of the model that made the vectors, and the digest of its files."""
    awaiting_vectors: int = 0
    """Cases that training had no time to embed."""


def begin_refresh(redis: Redis, seconds: int) -> bool:
    """True for the one scheduler that refreshes now. It holds the lock for `seconds` at most."""
    return bool(redis.set(keys.REFRESH_LOCK, 1, nx=True, ex=seconds))


def end_refresh(redis: Redis, rest_seconds: float) -> None:
    redis.pexpire(keys.REFRESH_LOCK, int(1000 * rest_seconds))


def postpone_refresh(redis: Redis, seconds: float) -> None:
    """Keep every scheduler from reading the history for this long."""
    redis.set(keys.REFRESH_LOCK, 1, px=int(1000 * seconds))


def digest_of(blob: bytes) -> str:
    return hashlib.sha256(blob).hexdigest()


def publish(redis: Redis, blob: bytes) -> None:
    redis.mset({keys.LEARNED: blob, keys.LEARNED_DIGEST: digest_of(blob)})


def digest(redis: Redis) -> str | None:
    return cast("str | None", redis.get(keys.LEARNED_DIGEST))


def fetch(redis: Redis) -> bytes | None:
    return cast("bytes | None", redis.execute_command("GET", keys.LEARNED, **{NEVER_DECODE: True}))  # type: ignore[no-untyped-call]
