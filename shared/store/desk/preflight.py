"""The desk's answer to `capabilities`, and when the preflight check was last made. All processes share both."""

import json
from typing import Any, cast

from redis import Redis

from shared.store import keys


class PreflightCache:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def capabilities(self) -> dict[str, Any] | None:
        """None if the answer is absent or damaged. The desk can always be asked again."""
        try:
            answer = json.loads(cast(str | None, self._redis.get(keys.CAPABILITIES)) or "null")
        except (ValueError, RecursionError):
            return None
        return answer if isinstance(answer, dict) else None

    def save_capabilities(self, answer: object) -> None:
        self._redis.set(keys.CAPABILITIES, json.dumps(answer), ex=keys.CAPABILITIES.seconds)

    def seconds_left(self) -> int:
        """How much longer the last check counts: 0 if there is none."""
        return max(0, self._redis.ttl(keys.PREFLIGHT))

    def is_checked(self) -> bool:
        return bool(self._redis.exists(keys.PREFLIGHT))

    def may_check(self) -> bool:
        """True for the one process that makes the check for all."""
        return bool(self._redis.set(keys.PREFLIGHT_LOCK, 1, nx=True, ex=keys.PREFLIGHT_LOCK.seconds))

    def record_check(self) -> None:
        self._redis.set(keys.PREFLIGHT, 1, ex=keys.PREFLIGHT.seconds)

    def clear(self) -> None:
        """Have the capabilities asked for, and the check made, again."""
        self._redis.delete(keys.CAPABILITIES, keys.PREFLIGHT)
