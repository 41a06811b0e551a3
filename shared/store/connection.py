"""The connection to Redis, for the store and the broker alike."""

import math
import re
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from importlib.resources import files
from typing import Any
from weakref import WeakKeyDictionary

from hiredis import pack_command
from redis import Connection, ConnectionPool, Redis, RedisError, ResponseError
from redis.backoff import NoBackoff
from redis.commands.core import Script
from redis.exceptions import ReadOnlyError
from redis.retry import Retry
from redis.sentinel import Sentinel

from shared.settings import Settings
from shared.store import keys
from shared.store.address import address
from shared.store.clock import Clock

__all__ = ["Redis", "StoreError", "cause", "clock", "connect", "in_memory", "now", "script", "try_writing"]

StoreError = RedisError
"""Redis cannot be reached, or has refused a command. Any call of the store may raise it."""
UNCHECKED_SECONDS = 0.05
_SENTINEL_CLIENT = re.compile(r"<redis\.client\.Redis\(.*?\bhost=([^,]+),port=(\d+).*?\)>\)>\)>", re.DOTALL)


class QuickPacker:
    """Leaves a command's words for hiredis to encode. redis-py first goes over each of them twice in Python."""

    def pack(self, name: str, *words: str | bytes | float) -> list[bytes]:
        command: Any = (*name.split(), *words)
        try:
            return [pack_command(command)]
        except UnicodeEncodeError:
            command = tuple(word.encode(errors="replace") if isinstance(word, str) else word for word in command)
            return [pack_command(command)]


class QuickPool(ConnectionPool):
    """Lends a connection again unchecked for a moment, since redis-py's own loan costs more than a command does."""

    def __init__(self, *args: Any, **options: Any) -> None:
        self._returned: deque[Connection] = deque()
        self._checked: WeakKeyDictionary[Connection, float] = WeakKeyDictionary()
        super().__init__(*args, **options)

    def get_connection(self, *_command: Any, **_options: Any) -> Connection:
        for connection in self._take_returned():
            if time.monotonic() - self._checked.get(connection, -math.inf) < UNCHECKED_SECONDS:
                return connection
            super().release(connection)
        checked: Connection = super().get_connection()
        self._checked[checked] = time.monotonic()
        return checked

    def release(self, connection: Connection) -> None:  # type: ignore[override]
        if connection.is_connected:
            self._returned.append(connection)
        else:
            super().release(connection)

    def disconnect(self, inuse_connections: bool = True) -> None:
        for connection in self._take_returned():
            super().release(connection)
        super().disconnect(inuse_connections)

    def _take_returned(self) -> Iterator[Connection]:
        with suppress(IndexError):
            while True:
                yield self._returned.pop()


class FollowingRedis(Redis):
    """Follows a failover. The old primary keeps its connections open, and only new ones reach the new primary."""

    def execute_command(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute_command(*args, **options)  # type: ignore[no-untyped-call]
        except ResponseError as error:
            # Redis 6 wraps the refusal of a script's write in an error of its own.
            if not (isinstance(error, ReadOnlyError) or "-READONLY" in str(error)):
                raise
        self.connection_pool.disconnect(inuse_connections=False)
        # A refused write did nothing, so it is safe to send again.
        return super().execute_command(*args, **options)  # type: ignore[no-untyped-call]


def in_memory() -> Redis:
    """A stand-in that lasts as long as the process, for commands that run without a fleet."""
    from fakeredis import FakeRedis  # Slow to import.

    return FakeRedis(decode_responses=True)


def connect(settings: Settings) -> Redis:
    found = address(settings)
    options: dict[str, Any] = {
        "decode_responses": True,
        "encoding_errors": "replace",  # A damaged record is for its reader to set aside.
        "socket_timeout": 5,
        "socket_connect_timeout": 2,
        "socket_keepalive": True,
        "max_connections": 2048,
        "command_packer": QuickPacker(),
        # No silent retries: a script whose answer was lost may have run. The sweep sends the work again.
        "retry": Retry(NoBackoff(), 0),
        **found.tls,
    }
    if not found.sentinels:
        return FollowingRedis.from_pool(QuickPool.from_url(found.url, **options))
    # Each new connection asks the Sentinels where the primary is.
    options |= {
        name: value for name, value in found.options.items() if name not in ("host", "port", "connection_class")
    }
    sentinels = Sentinel(found.sentinels.addresses, sentinel_kwargs=found.sentinels.options)
    primary: Redis = sentinels.master_for(found.sentinels.primary, ssl=bool(found.tls), **options)
    return primary


def cause(error: Exception) -> str:
    """An error's text. redis-py names each Sentinel that failed by all of its options, and its address is enough."""
    return _SENTINEL_CLIENT.sub(r"\1:\2", str(error)).rstrip(".")


def try_writing(redis: Redis) -> None:
    """Raises RedisError unless Redis takes writes. A replica and a full Redis both answer PING."""
    redis.set(keys.WRITABLE, 1, ex=keys.WRITABLE.seconds)


def script(redis: Redis, name: str) -> Script:
    return redis.register_script(files("shared.store").joinpath(f"{name}.lua").read_text(encoding="utf-8"))


def clock(redis: Redis) -> Clock:
    """The fleet's clock. It is kept with the client, so that all who share the one share the other."""
    kept = vars(redis)
    found: Clock = kept.get("fleet_clock") or kept.setdefault("fleet_clock", Clock(redis, script(redis, "clock")))
    return found


def now(redis: Redis) -> float:
    return clock(redis)()
