"""The alerts sent lately, so that a fleet of processes sends each one once."""

import hashlib
import time

from redis import Redis, RedisError

from shared.store import keys


class SentAlerts:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._sent_here: dict[str, float] = {}

    def is_news(self, message: str) -> bool:
        """True for the first caller with this message in five minutes."""
        key = keys.ALERTED.of(hashlib.sha256(message.encode()).hexdigest()[:16])
        try:
            return bool(self._redis.set(key, 1, nx=True, ex=keys.ALERTED.seconds))
        except RedisError:
            return self._is_news_here(key)  # Without Redis, one alert from each process is better than none.

    def _is_news_here(self, key: str) -> bool:
        now = time.monotonic()
        recent = {each: at for each, at in self._sent_here.items() if now - at < keys.ALERTED.seconds}
        self._sent_here = {key: now} | recent
        return key not in recent
