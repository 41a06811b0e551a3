"""The texts that are the same in every case. Each is named by its key in `user_content`, "=" and a digest."""

from typing import cast

from redis import Redis

from shared.store import keys

SAMPLED = "sampled"
"""A member of the set, so that it exists when a sample had nothing in common."""
SMALL_SAMPLE_SECONDS = 30


class BoilerplateNames:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def known(self) -> set[str] | None:
        """None when it is time to take a sample."""
        members = cast(set[str], self._redis.smembers(keys.BOILERPLATE))
        return members - {SAMPLED} if members else None

    def save_sample(self, common: set[str], *, enough: bool) -> set[str]:
        """Keep what a sample had in common, except what is known to vary, and return what was kept."""
        kept = common - cast(set[str], self._redis.smembers(keys.NOT_BOILERPLATE))
        with self._redis.pipeline() as batch:
            batch.sadd(keys.BOILERPLATE, SAMPLED, *kept)
            batch.expire(keys.BOILERPLATE, keys.HOUR if enough else SMALL_SAMPLE_SECONDS)
            batch.execute()
        return kept

    def saw_vary(self, names: set[str]) -> None:
        with self._redis.pipeline() as batch:
            batch.srem(keys.BOILERPLATE, *names)
            batch.sadd(keys.NOT_BOILERPLATE, *names)
            batch.expire(keys.NOT_BOILERPLATE, keys.NOT_BOILERPLATE.seconds)
            batch.execute()
