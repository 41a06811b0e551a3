"""Whether Redis is fit for the fleet, and telling a person when it takes no writes, which stops all work."""

import time
from contextlib import suppress
from typing import NamedTuple

import structlog
from redis import Redis, RedisError, ResponseError
from redis.exceptions import NoPermissionError

from shared.runtime.alerts import Alerts
from shared.store.connection import cause, try_writing

log = structlog.get_logger()
BROKER_KEYS = ("kleefleet.stages", "_kombu.binding.celeryev", "doctor.reply.celery.pidbox")
BROKER_CHANNELS = ("celery.pidbox", "celeryev/*")


class ServerFacts(NamedTuple):
    """What INFO says. A managed Redis may keep it to itself, and then nothing seems wrong."""

    product: str
    version: str
    """Of Redis, or of the Redis that it is compatible with."""
    is_cluster_or_replica: bool
    may_evict: bool
    lacks_append_only_file: bool


def examine(redis: Redis) -> ServerFacts:
    """Describe the server. Raises RedisError unless it runs scripts and takes writes."""
    redis.eval("return 1", 0)
    try_writing(redis)
    info = {}
    with suppress(ResponseError):
        info = redis.info()
    version = str(info.get("redis_version", ""))
    return ServerFacts(
        product=f"Valkey {info['valkey_version']}" if "valkey_version" in info else f"Redis {version}".strip(),
        version=version,
        is_cluster_or_replica=bool(info.get("cluster_enabled")) or info.get("role") == "slave",
        may_evict=bool(info.get("maxmemory")) and info.get("maxmemory_policy") != "noeviction",
        lacks_append_only_file=info.get("aof_enabled") == 0,
    )


def refused_by_acl(redis: Redis) -> str:
    """What the broker needs and the ACL denies, if anything. The store's own needs show in `examine`."""
    database = redis.get_connection_kwargs().get("db", 0)
    try:
        for key in BROKER_KEYS:
            redis.exists(key)
        with redis.pubsub() as listener:
            for pattern in BROKER_CHANNELS:
                listener.psubscribe(f"/{database}.{pattern}")
                listener.get_message(timeout=2)
    except NoPermissionError as error:
        return str(error)
    return ""


def answers(redis: Redis) -> bool:
    with suppress(RedisError):
        return bool(redis.ping())
    return False


def takes_writes(redis: Redis) -> bool:
    with suppress(RedisError):
        try_writing(redis)
        return True
    return False


class RedisWatch:
    """Alerts once in each outage that lasts `patience` seconds. It remembers that itself, since Redis cannot."""

    def __init__(self, redis: Redis, alerts: Alerts, patience: float) -> None:
        self._redis = redis
        self._alerts = alerts
        self._patience = patience
        self._failing_since: float | None = None
        self._told = False

    def check(self) -> None:
        began = time.monotonic()
        try:
            try_writing(self._redis)
        except RedisError as error:
            self._failed(began, f"{type(error).__name__}: {cause(error)[:200]}")
            return
        if self._failing_since is not None:
            log.info("redis_back", after=round(began - self._failing_since))
        self._failing_since, self._told = None, False

    def _failed(self, at: float, why: str) -> None:
        if self._failing_since is None:
            self._failing_since = at
        if not self._told and time.monotonic() - self._failing_since >= self._patience:
            self._told = True
            message = f"Redis takes no writes, so no case is worked ({why}). The fleet goes on when it does."
            self._alerts.send("redis_down", message)
