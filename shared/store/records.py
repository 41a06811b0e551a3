"""The one reader of stored records. A record that cannot be read is set aside, and never stops the reader's work.

It may be damaged, or a newer version may have written it during a rolling deploy. Either way a copy is kept, and the
sweep tells a person once.
"""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple, TypeVar, cast

from pydantic import BaseModel, ValidationError
from redis import Redis, RedisError

COPY, UNREPORTED = "kf:unreadable:", "kf:unreported"
Record = TypeVar("Record", bound=BaseModel)


class Unreadable(NamedTuple):
    kind: str
    """The name of the record's class."""
    name: str
    """A case's Id, where the record is about one."""
    digest: str

    @property
    def key(self) -> str:
        """Where its copy is kept."""
        return COPY + ":".join(self)


def read(redis: Redis, model: type[Record], stored: str | bytes | None, name: int | str = "") -> Record | None:
    """The record, or None if it is absent or unreadable."""
    if stored is None:
        return None
    try:
        return model.model_validate_json(stored)
    except ValidationError:
        set_aside(redis, model, stored, name)
        return None


def read_all(redis: Redis, model: type[Record], named: Iterable[tuple[int | str, str | bytes | None]]) -> list[Record]:
    """The readable ones among these pairs of a name and what is stored under it."""
    return [record for name, stored in named if (record := read(redis, model, stored, name))]


def set_aside(redis: Redis, model: type[BaseModel], stored: str | bytes, name: int | str) -> None:
    digest = hashlib.sha256(repr(stored).encode()).hexdigest()[:8]
    found = Unreadable(model.__name__, str(name), digest)
    with suppress(RedisError):  # `status` must work on a Redis that takes no writes.
        if not redis.exists(found.key):
            with redis.pipeline() as batch:
                batch.set(found.key, stored)
                batch.sadd(UNREPORTED, json.dumps(found))
                batch.execute()


def is_newer(stored: str | bytes | None) -> bool:
    """Whether the record says that it has a later format than this version writes."""
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        return bool(json.loads(stored or "")["format"] > 1)
    return False


def take_unreported(redis: Redis, keep_seconds: float) -> list[Unreadable]:
    """What was set aside since the last call. Each copy now begins to expire, since it may hold a case's text."""
    found = sorted(Unreadable(*json.loads(each)) for each in cast(list[str], redis.spop(UNREPORTED, 1_000)))
    for each in found:
        redis.expire(each.key, max(1, int(keep_seconds)))
    return found
