"""What one process has found to be down, so that the others need not find it out one by one."""

from typing import NamedTuple, cast

from redis import Redis

from shared.store import keys, records


class ModelOutage(NamedTuple):
    until: float
    failures: int
    why: str
    since: float = 0
    is_given_up: bool = False
    """Cases no longer wait for the model: the offline engine judges them."""


class Outages:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def model(self) -> ModelOutage | None:
        """None while the model is up."""
        down = cast(dict[str, str], self._redis.hgetall(keys.MODEL_DOWN))
        if not down:
            return None
        return ModelOutage(
            until=records.number(down.get("until")),
            failures=int(records.number(down.get("failures"))),
            why=down.get("why", "the model is down"),
            since=records.number(down.get("since")),
            is_given_up="given_up" in down,
        )

    def set_model_down(self, outage: ModelOutage, wait: float) -> None:
        with self._redis.pipeline() as batch:
            batch.hset(keys.MODEL_DOWN, mapping={"until": outage.until, "failures": outage.failures, "why": outage.why})
            batch.hset(keys.MODEL_DOWN, "since", str(outage.since))
            batch.expire(keys.MODEL_DOWN, int(wait) + keys.HOUR)
            batch.execute()

    def give_up_on_model(self) -> bool:
        """True for the first worker to do so in this outage. The record then outlasts a night with no cases."""
        with self._redis.pipeline() as batch:
            batch.hsetnx(keys.MODEL_DOWN, "given_up", "1")
            batch.expire(keys.MODEL_DOWN, keys.DAY)
            is_first, _ = batch.execute()
        return bool(is_first)

    def set_model_up(self) -> None:
        self._redis.delete(keys.MODEL_DOWN)

    def begin_model_ping(self) -> bool:
        """True for the one worker that asks whether the model is back."""
        return bool(self._redis.set(keys.MODEL_PING_LOCK, 1, nx=True, ex=keys.MODEL_PING_LOCK.seconds))

    def end_model_ping(self) -> None:
        self._redis.delete(keys.MODEL_PING_LOCK)

    def is_gateway_silent(self) -> bool:
        return bool(self._redis.exists(keys.GATEWAY_SILENT))

    def set_gateway_silent(self, seconds: int) -> None:
        self._redis.set(keys.GATEWAY_SILENT, 1, ex=seconds)

    def is_desk_health_up(self) -> bool:
        """Whether `health` has answered since the API was last seen switched off. Then only a real read says more."""
        return bool(self._redis.exists(keys.HEALTH_IS_UP))

    def set_desk_health_up(self) -> None:
        self._redis.set(keys.HEALTH_IS_UP, 1, ex=keys.HEALTH_IS_UP.seconds)

    def forget_desk_health(self) -> None:
        self._redis.delete(keys.HEALTH_IS_UP)
