"""The fleet's shared knowledge that the model is down. While it is, no case is claimed and one worker pings."""

from collections.abc import Callable

import structlog
from redis import Redis

from shared.llm.model import ModelDownError
from shared.runtime.alerts import Alerts
from shared.store.connection import now

log = structlog.get_logger()

DOWN = "kf:model:v1:down"
PINGING = "kf:model:v1:pinging"
PING_SECONDS = 20
LONGEST_BACKOFF = 30
FAILURES_BEFORE_ALERT = 3


class Breaker:
    def __init__(self, redis: Redis, alerts: Alerts) -> None:
        self._redis, self._alerts = redis, alerts

    def check(self, ping: Callable[[], None]) -> None:
        """Raises ModelDownError unless the model is up. One Redis read when it is."""
        down = self._redis.hgetall(DOWN)
        if not down:
            return
        wait = float(down["until"]) - now(self._redis)
        if wait > 0 or not self._redis.set(PINGING, 1, nx=True, ex=PING_SECONDS + 5):
            raise ModelDownError(str(down["why"]), max(wait, 0.5))
        try:
            ping()
        except ModelDownError as error:
            raise self.open(error, failures=int(down["failures"]) + 1) from None
        else:
            self._redis.delete(DOWN)
            log.info("model_back")
        finally:
            self._redis.delete(PINGING)

    def open(self, error: ModelDownError, failures: int = 1) -> ModelDownError:
        """Holds the fleet back, and returns the error to raise."""
        clock = now(self._redis)
        until, before = self._redis.hmget(DOWN, ["until", "failures"])
        wait = max(error.wait, min(2.0 ** min(failures - 1, 10), LONGEST_BACKOFF), float(until or 0) - clock)
        with self._redis.pipeline() as both:
            both.hset(
                DOWN, mapping={"until": clock + wait, "failures": max(failures, int(before or 0)), "why": str(error)}
            )
            both.expire(DOWN, int(wait) + 3600)
            both.execute()
        log.warning("model_down", cause=str(error), wait=round(wait, 1))
        if failures == FAILURES_BEFORE_ALERT or (error.needs_operator and not before):
            way_out = "To go on without it, set KLEEFLEET_MODEL_PROVIDER=offline."
            self._alerts.send("model_down", f"{error}. No case is claimed until the model answers. {way_out}")
        return ModelDownError(str(error), wait, error.status)
