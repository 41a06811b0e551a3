"""The circuit breaker that the whole fleet shares.

While the model is down, one worker pings. At first no case is claimed, since most outages are short and the model
judges better. Once the fleet's patience or the account's credit runs out, the offline engine carries on.
"""

from collections.abc import Callable

import structlog

from shared.llm.model import ModelDownError
from shared.runtime.alerts import Alerts
from shared.store.connection import Redis, now
from shared.store.fleet.outages import ModelOutage, Outages

log = structlog.get_logger()

PING_SECONDS = 20
SHORTEST_WAIT = 0.5
LONGEST_BACKOFF = 30
FAILURES_BEFORE_ALERT = 3


class Breaker:
    def __init__(self, redis: Redis, alerts: Alerts, patience: float) -> None:
        self._redis, self._outages, self._alerts = redis, Outages(redis), alerts
        self._patience = patience

    def has_given_up(self) -> bool:
        """Whether the offline engine judges until a ping is answered."""
        outage = self._outages.model()
        return outage is not None and outage.is_given_up

    def check(self, ping: Callable[[], None]) -> None:
        """Raises ModelDownError unless the model is up. One Redis read when it is."""
        outage = self._outages.model()
        if outage is None:
            return
        wait = outage.until - now(self._redis)
        if wait > 0 or not self._outages.begin_model_ping():
            raise ModelDownError(outage.why, SHORTEST_WAIT if outage.is_given_up else max(wait, SHORTEST_WAIT))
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
        """Notes a failure for the whole fleet, and returns the error to raise."""
        clock = now(self._redis)
        before = self._outages.model() or ModelOutage(until=0, failures=0, why="")
        backoff = min(2.0 ** min(failures - 1, 10), LONGEST_BACKOFF)
        wait = max(error.wait, backoff, before.until - clock)
        since = before.since or clock
        self._outages.set_model_down(ModelOutage(clock + wait, max(failures, before.failures), str(error), since), wait)
        log.warning("model_down", cause=str(error), wait=round(wait, 1))
        if before.is_given_up or error.is_out_of_credit or clock - since >= self._patience:
            if self._outages.give_up_on_model():
                self._alerts.send("model_down", f"{error}. The offline engine carries on until the model answers.")
            return ModelDownError(str(error), SHORTEST_WAIT, error.status)  # The next try needs no model.
        if failures == FAILURES_BEFORE_ALERT or (error.needs_operator and not before.failures):
            meanwhile = (
                f"Cases wait for it for {self._patience / 60:g} minutes, and then the offline engine carries on."
            )
            self._alerts.send("model_down", f"{error}. {meanwhile}")
        return ModelDownError(str(error), wait, error.status)
