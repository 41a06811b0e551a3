"""The one reader and writer of stored records. A record that cannot be read is set aside, and stops no work.

It may be damaged, or a newer version may have written it during a rolling deploy. Either way a copy is kept, and the
sweep tells a person once. A record of an earlier format is migrated as it is read.
"""

import hashlib
import json
import math
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar, cast

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json
from redis import Redis, RedisError

from shared.store import keys, migrations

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
        return keys.UNREADABLE.of(":".join(self))


def write(record: BaseModel, *, exclude_defaults: bool = False) -> str:
    """The record as it is stored: JSON that always says its format."""
    text = record.model_dump_json(exclude={"format"}, round_trip=True, exclude_defaults=exclude_defaults)
    stamp = f'{{"format":{migrations.current_format(type(record))}'
    return stamp + ("}" if text == "{}" else "," + text[1:])


def parse(model: type[Record], stored: str | bytes) -> Record:
    """The record in today's format. Raises ValueError if it is damaged or of a later format."""
    with suppress(ValidationError):
        record = model.model_validate_json(stored)
        if "format" in record.model_fields_set:  # The model has checked it. Most reads end here.
            return record
    return model.model_validate(migrations.migrate(model, _json_object(stored)))


def _json_object(stored: str | bytes) -> dict[str, Any]:
    found = from_json(stored)
    if not isinstance(found, dict):
        raise ValueError("the record is not a JSON object")
    return found


def read(redis: Redis, model: type[Record], stored: str | bytes | None, name: int | str = "") -> Record | None:
    """The record, or None if it is absent or unreadable."""
    if stored is None:
        return None
    try:
        return parse(model, stored)
    except ValueError:
        set_aside(redis, model, stored, name)
        return None


def read_all(redis: Redis, model: type[Record], named: Iterable[tuple[int | str, str | bytes | None]]) -> list[Record]:
    """The readable ones among these pairs of a name and what is stored under it."""
    return [record for name, stored in named if (record := read(redis, model, stored, name))]


def number(stored: str | bytes | None, default: float = 0.0) -> float:
    """A stored time or count. What is absent or is no number reads as `default`, until it is next written."""
    try:
        found = float(stored or "")
    except ValueError:
        return default
    return found if math.isfinite(found) else default


def case_ids(stored: Iterable[str]) -> list[int]:
    """The members of a stored collection that are case Ids."""
    return [int(each) for each in stored if each.isdecimal()]


def set_aside(redis: Redis, kind: type[BaseModel] | str, stored: str | bytes, name: int | str) -> None:
    """Keep a copy of what could not be read, for the sweep to report."""
    digest = hashlib.sha256(repr(stored).encode()).hexdigest()[:8]
    found = Unreadable(kind if isinstance(kind, str) else kind.__name__, str(name), digest)
    with suppress(RedisError):  # `status` must work on a Redis that takes no writes.
        if not redis.exists(found.key):
            with redis.pipeline() as batch:
                batch.set(found.key, stored)
                batch.sadd(keys.UNREPORTED, json.dumps(found))
                batch.execute()


def has_later_format(model: type[BaseModel], stored: str | bytes | None) -> bool:
    """Whether the record says that it has a later format than this version writes."""
    try:
        return migrations.format_of(_json_object(stored or "")) > migrations.current_format(model)
    except ValueError:
        return False


def take_unreported(redis: Redis, keep_seconds: float) -> list[Unreadable]:
    """What was set aside since the last call. Each copy now begins to expire, since it may hold a case's text."""
    found = sorted(Unreadable(*json.loads(each)) for each in cast(list[str], redis.spop(keys.UNREPORTED, 1_000)))
    for each in found:
        redis.expire(each.key, max(1, int(keep_seconds)))
    return found
