"""The circuit breaker that the whole fleet shares. While the model is down, no case is claimed and one worker pings."""

from collections.abc import Callable

import structlog

from shared.llm.model import ModelDownError
from shared.runtime.alerts import Alerts
from shared.store.connection import Redis, now
from shared.store.fleet.outages import ModelOutage, Outages

log = structlog.get_logger()

PING_SECONDS = 20
LONGEST_BACKOFF = 30
FAILURES_BEFORE_ALERT = 3


class Breaker:
    def __init__(self, redis: Redis, alerts: Alerts) -> None:
        self._redis, self._outages, self._alerts = redis, Outages(redis), alerts

    def check(self, ping: Callable[[], None]) -> None:
        """Raises ModelDownError unless the model is up. One Redis read when it is."""
        outage = self._outages.model()
        if outage is None:
            return
        wait = outage.until - now(self._redis)
        if wait > 0 or not self._outages.begin_model_ping():
            raise ModelDownError(outage.why, max(wait, 0.5))
        try:
            ping()
        except ModelDownError as error:
            raise self.open(error, failures=outage.failures + 1) from None
        else:
            self._outages.set_model_up()
            log.info("model_back")
        finally:
            self._outages.end_model_ping()

    def open(self, error: ModelDownError, failures: int = 1) -> ModelDownError:
        """Holds the fleet back, and returns the error to raise."""
        clock = now(self._redis)
        known = self._outages.model()
        before = known or ModelOutage(until=0, failures=0, why="")
        backoff = min(2.0 ** min(failures - 1, 10), LONGEST_BACKOFF)
        wait = max(error.wait, backoff, before.until - clock)
        self._outages.set_model_down(ModelOutage(clock + wait, max(failures, before.failures), str(error)), wait)
        log.warning("model_down", cause=str(error), wait=round(wait, 1))
        if failures == FAILURES_BEFORE_ALERT or (error.needs_operator and known is None):
            way_out = "To go on without it, set KLEEFLEET_MODEL_PROVIDER=offline."
            self._alerts.send("model_down", f"{error}. No case is claimed until the model answers. {way_out}")
        return ModelDownError(str(error), wait, error.status)
