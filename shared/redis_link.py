"""The connection to Redis, and the fleet's one clock."""

import math
import time
from importlib.resources import files

from redis import Redis
from redis.backoff import NoBackoff
from redis.commands.core import Script
from redis.retry import Retry

from shared.settings import Settings, missing


def url(settings: Settings) -> str:
    if not settings.redis.url:
        raise missing("redis.url", "the fleet keeps its work there (`kleefleet run` starts a Redis of its own)")
    return settings.redis.url.get_secret_value()


def connect(settings: Settings) -> Redis:
    # No silent retries: a script whose answer was lost may have run. The sweep sends the work again.
    return Redis.from_url(
        url(settings),
        decode_responses=True,
        socket_timeout=5,
        socket_connect_timeout=2,
        socket_keepalive=True,
        max_connections=2048,
        retry=Retry(NoBackoff(), 0),
    )


def now(redis: Redis) -> float:
    seconds, microseconds = redis.time()
    return float(seconds + microseconds / 1e6)


def script(redis: Redis, name: str) -> Script:
    return redis.register_script(files("shared").joinpath(f"{name}.lua").read_text(encoding="utf-8"))


class Clock:
    """Redis's time, without a round trip for each reading. Hosts' own clocks may disagree."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._offset = 0.0
        self._synced = -math.inf

    def __call__(self) -> float:
        if time.monotonic() - self._synced > 10:
            self._offset = now(self._redis) - time.monotonic()
            self._synced = time.monotonic()
        return time.monotonic() + self._offset
