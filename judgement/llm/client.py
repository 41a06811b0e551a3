"""Every call that a worker makes to a model: counted, capped, and told apart from an outage when it fails."""

import time

from prometheus_client import Counter

from judgement.llm.breaker import PING_SECONDS, Breaker
from judgement.llm.verdict_tool import VERDICT_TOOL
from shared.errors import RunFailedError
from shared.llm.model import Json, Model, ModelDownError, ModelRefusedRequestError, Reply
from shared.runtime.alerts import Alerts
from shared.settings.model import ModelSettings
from shared.store.connection import Redis
from shared.store.fleet import spend
from shared.verdict import Usage

CALLS = Counter("kleefleet_model_calls", "Calls to the model, by how they ended.", ["outcome"])
TOKENS = Counter("kleefleet_model_tokens", "Tokens that the model read and wrote.", ["kind"])
USD = Counter("kleefleet_model_usd", "What the calls cost, at the prices in the settings.")
PING_TOKENS = 512
"""Some models answer 400 if their thinking does not fit."""
_OUTCOMES = {"tool_use": "ok", "end_turn": "ok", "refusal": "refusal", "max_tokens": "cut_off"}


class ModelClient:
    """Sends requests under one system prompt, behind the spending caps and the circuit breaker."""

    def __init__(self, model: Model, system: str, settings: ModelSettings, redis: Redis, alerts: Alerts) -> None:
        self._model, self._system, self._settings = model, system, settings
        self._redis, self._alerts = redis, alerts
        self._breaker = Breaker(redis, alerts, settings.outage_minutes * 60)

    def check_ready(self) -> None:
        try:
            self._breaker.check(self._ping)
        except ModelDownError:
            if self.can_afford(Usage()):  # Otherwise the offline engine judges, and the model is not needed.
                raise

    def can_afford(self, spent: Usage) -> bool:
        """Whether the model is still waited for, and the day and a run that has cost `spent` are under their caps."""
        if self._breaker.has_given_up():
            return False
        [(day, usd)] = spend.spent_by_day(self._redis, 1).items()
        if usd >= self._settings.day_usd:
            self._alert_once(day, "day", "the day", self._settings.day_usd)
            return False
        if spent.usd >= self._settings.case_usd:
            self._alert_once(day, "case", "one run of a case", self._settings.case_usd)
            return False
        return True

    def ask(self, messages: list[Json], tools: list[Json], seconds: float) -> Reply:
        """Sends a request, and once more if it fails or the reply breaks its schema, with half the time left.

        Raises ModelDownError for an outage, and RunFailedError if only this request fails.
        """
        deadline = time.monotonic() + seconds
        self._breaker.check(self._ping)
        try:
            reply = self._attempt(messages, tools, seconds)
        except RunFailedError as error:
            left = deadline - time.monotonic()
            if isinstance(error, ModelRefusedRequestError) or left < seconds / 2:
                raise
            return self._attempt(messages, tools, left)
        left = deadline - time.monotonic()
        if reply.stop_reason != "schema_enforcement_failed" or left < seconds / 2:
            return reply
        again = self._attempt(messages, tools, left)
        return again.model_copy(update={"usage": reply.usage + again.usage})

    def _alert_once(self, day: str, cap: str, what: str, limit: float) -> None:
        if spend.is_first_to_reach_cap(self._redis, day, cap):
            message = f"On {day} {what} reached its cap of {limit:g} USD (model.{cap}_usd)."
            self._alerts.send("spend_cap", f"{message} The offline engine carries on.")

    def _attempt(self, messages: list[Json], tools: list[Json], seconds: float) -> Reply:
        try:
            return self._send(messages, tools, seconds, self._settings.max_tokens)
        except ModelDownError as error:
            if error.is_rate_limit:
                raise self._breaker.open(error) from None
            failure = RunFailedError(f"{error}, though the model is up")
        except ModelRefusedRequestError as error:
            failure = error
        # If the same prompt without the case goes through, the case is to blame.
        self._breaker.check(self._ping)
        try:
            self._ping()
        except ModelDownError as error:
            raise self._breaker.open(error) from None
        raise failure

    def _ping(self) -> None:
        """A ping holds no case, so its error may quote the provider."""
        seconds = min(PING_SECONDS, self._settings.timeout_seconds)
        try:
            self._send([{"role": "user", "content": "ping"}], [VERDICT_TOOL], seconds, PING_TOKENS, ping=True)
        except ModelRefusedRequestError as error:
            raise ModelDownError(f"With no case in the request, {error.in_full}", status=400) from None
        except ModelDownError as error:
            raise ModelDownError(
                error.in_full, error.wait, error.status, is_out_of_credit=error.is_out_of_credit
            ) from None

    def _send(self, messages: list[Json], tools: list[Json], seconds: float, most: int, *, ping: bool = False) -> Reply:
        try:
            reply = self._model.complete(
                system=self._system, messages=messages, tools=tools, seconds=seconds, max_tokens=most
            )
        except ModelDownError as error:
            CALLS.labels("rate_limited" if error.is_rate_limit else "down").inc()
            raise
        except ModelRefusedRequestError:
            CALLS.labels("rejected").inc()
            raise
        usage = reply.usage
        CALLS.labels("ping" if ping else _OUTCOMES.get(reply.stop_reason, "invalid")).inc()
        for kind, count in (
            ("input", usage.input_tokens),
            ("cached", usage.cached_tokens),
            ("output", usage.output_tokens),
        ):
            TOKENS.labels(kind).inc(count)
        USD.inc(usage.usd)
        spend.add(self._redis, usage.usd)
        return reply
