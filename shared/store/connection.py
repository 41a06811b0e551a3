"""The connection to Redis, for the store and the broker alike."""

from importlib.resources import files
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from redis import Redis, RedisError, ResponseError
from redis.backoff import NoBackoff
from redis.commands.core import Script
from redis.exceptions import ReadOnlyError
from redis.retry import Retry

from shared.errors import SetupError
from shared.settings import Settings, missing
from shared.store import keys
from shared.store.clock import Clock

__all__ = ["Redis", "StoreError", "clock", "connect", "in_memory", "now", "script", "try_writing", "url"]

StoreError = RedisError
"""Redis cannot be reached, or has refused a command. Any call of the store may raise it."""
CERTIFICATE_CHECKS = ("required", "optional", "none")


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


def url(settings: Settings) -> str:
    """With `rediss://`, it says how the certificate is checked, in the spelling that every client takes."""
    if not settings.redis.url:
        raise missing("redis.url", "the fleet keeps its work there (`kleefleet run` starts a Redis of its own)")
    given = settings.redis.url.get_secret_value()
    parts = urlsplit(given)
    if parts.scheme != "rediss":
        return given
    query = dict(parse_qsl(parts.query))
    check = query.get("ssl_cert_reqs", "required").lower().removeprefix("cert_")
    if check not in CERTIFICATE_CHECKS:
        raise SetupError(f"redis.url: ssl_cert_reqs must be one of {', '.join(CERTIFICATE_CHECKS)}")
    return parts._replace(query=urlencode(query | {"ssl_cert_reqs": check})).geturl()


def in_memory() -> Redis:
    """A stand-in that lasts as long as the process, for commands that run without a fleet."""
    from fakeredis import FakeRedis  # Slow to import.

    return FakeRedis(decode_responses=True)


def connect(settings: Settings) -> Redis:
    # No silent retries: a script whose answer was lost may have run. The sweep sends the work again.
    return FollowingRedis.from_url(
        url(settings),
        decode_responses=True,
        encoding_errors="replace",  # A damaged record is for its reader to set aside.
        socket_timeout=5,
        socket_connect_timeout=2,
        socket_keepalive=True,
        max_connections=2048,
        retry=Retry(NoBackoff(), 0),
    )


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
