"""The short locks that give each periodic task to one scheduler at a time."""

from redis import Redis

from shared.store import keys

LOCK_SECONDS = 8
REST_SECONDS = 30


class DutyLocks:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def acquire(self, duty: str) -> bool:
        return bool(self._redis.set(keys.DUTY.of(duty), 1, nx=True, ex=LOCK_SECONDS))

    def renew(self, duty: str) -> None:
        self._redis.expire(keys.DUTY.of(duty), LOCK_SECONDS)

    def rest(self, duty: str) -> None:
        """Keep every scheduler from a duty that has failed, for a while."""
        self._redis.set(keys.DUTY.of(duty), 1, ex=REST_SECONDS)

    def release(self, duty: str) -> None:
        """Free the lock, unless the duty is resting."""
        if self._redis.ttl(keys.DUTY.of(duty)) <= LOCK_SECONDS:
            self._redis.delete(keys.DUTY.of(duty))
