"""The retry policy: each request waits for the rate limit, and its response is treated as the desk's guide says."""

import random
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

from shared.desk.errors import REFUSALS, RefusedError, WriteInFlightError
from shared.desk.parsing.field_map import FieldMap
from shared.desk.transport import Response, Transport, fingerprint
from shared.errors import RunFailedError, UnavailableError
from shared.runtime.alerts import Alerts
from shared.runtime.logs import log
from shared.runtime.shutdown import interruptible_sleep
from shared.store.connection import Redis
from shared.store.desk.preflight import PreflightCache
from shared.store.fleet.halts import Halts
from shared.store.fleet.outages import Outages
from shared.store.fleet.rate_limit import Bucket, Priority
from shared.text.normalize import fold_name

RETRIES = 3
BACKOFF_SECONDS = 0.5
FINISHED = ("complet", "done", "succe", "ok", "exit", "finish", "finaliz", "termin", "aplic", "appli", "20")


class Tries(NamedTuple):
    """How often a request has failed, and where to save that count so that a crash does not reset it."""

    failed: int = 0
    save: Callable[[int], None] = lambda failed: None
    check: Callable[[], None] = lambda: None
    """Called at the last moment before each try, and may raise."""


class DeskRequest(NamedTuple):
    operation: str
    query: dict[str, Any]
    priority: Priority = Priority.WORK
    order: float | None = None
    body: dict[str, Any] | None = None
    tries: Tries = Tries()


HEALTH = DeskRequest("health", {})
# `health` may need no database, so only a real read shows that the desk works.
SIGN_OF_LIFE = DeskRequest("cases", {"status": "pending", "limit": 10}, Priority.POLL)


class RequestCount(threading.local):
    """How many requests the current thread has sent."""

    requests = 0
    detail_came = 0.0
    """When it last got a case's detail, by the monotonic clock. The rest of that read may have come much later."""


class RetryPolicy:
    """Sends requests within the rate limit, retries those that fail, and halts the fleet when all would."""

    def __init__(self, transport: Transport, fields: FieldMap, redis: Redis, alerts: Alerts) -> None:
        self.bucket = Bucket(redis)
        self.this_thread = RequestCount()
        self._transport = transport
        self._fields = fields
        self._outages = Outages(redis)
        self._preflight = PreflightCache(redis)
        self._alerts = alerts
        self._halts = Halts(redis, alerts)
        self._accepted_token = ""

    def send(self, request: DeskRequest) -> Any:
        """Send a request, and return the envelope's `data`. None for a write that took effect but lost its answer."""
        failed, cause = request.tries.failed, "it failed before a restart"
        while failed <= RETRIES:
            response = self._try_once(request)
            if response.code == "OK":
                return response.data
            if response.code == "DUPLICATE_REQUEST_IN_FLIGHT":
                return self._await_duplicate(request)
            if not response.is_failure:
                raise REFUSALS.get(response.code, RefusedError)(
                    request.operation, response.code, response.data, response.said
                )
            failed, cause = failed + 1, response.cause
            log.warning("request_failed", operation=request.operation, cause=cause, tries=failed)
            request.tries.save(failed)
            if failed <= RETRIES:
                interruptible_sleep(BACKOFF_SECONDS * 2 ** (failed - 1) * random.uniform(0.8, 1.2))
        return self._after_retries(request, f"`{request.operation}` failed {failed} times ({cause})")

    def took_effect(self, request_id: str) -> bool | None:
        """Ask `operation` whether a write took effect. None if the desk knows the request and says no more."""
        try:
            facts = self._fields.of(self.send(DeskRequest("operation", {"RequestId": request_id})))
        except RefusedError:
            return False
        state, status = fold_name(facts.text("operation_state")), facts.number("operation_status")
        if status:
            return status < 300
        return state.startswith(FINISHED) if state else None

    def _landed(self, request: DeskRequest) -> bool:
        request_id = (request.body or {}).get("request_id")
        return bool(request_id and self.took_effect(request_id))

    def _await_duplicate(self, request: DeskRequest) -> None:
        interruptible_sleep(BACKOFF_SECONDS)
        if not self._landed(request):
            raise WriteInFlightError("the desk is still carrying out the write")

    def _after_retries(self, request: DeskRequest, cause: str) -> None:
        """Find out whether the desk is down, which is no fault of this case, or this request cannot succeed."""
        if request is SIGN_OF_LIFE or request.operation in ("health", "capabilities"):
            raise self._down(cause)
        try:
            self.send(SIGN_OF_LIFE)
        except UnavailableError:
            if "unreachable" in self._halts.current():
                request.tries.save(0)
            raise
        if not self._landed(request):
            raise RunFailedError(cause)

    def _try_once(self, request: DeskRequest) -> Response:
        """Wait for the rate limit and make one exchange. During a halt, the turn may go to a probe first."""
        claims = request.operation == "claim"
        while True:
            token = self._transport.token()
            turn = self.bucket.take(fingerprint(token), request.priority, order=request.order, claims=claims)
            if turn == "go":
                request.tries.check()
                self.this_thread.requests += 1
                return self._exchange(request, token)
            self._probe(token, disabled=turn == "probe disabled")

    def _probe(self, token: str, *, disabled: bool) -> None:
        """See whether a halted desk is back. Only a real read ends a halt: `health` may answer while the API is off."""
        asks_health = disabled and not self._outages.is_desk_health_up()
        response = self._exchange(HEALTH if asks_health else SIGN_OF_LIFE, token)
        if response.is_failure:
            return
        if asks_health:
            self._outages.set_desk_health_up()
            self.bucket.probe_soon()
        else:
            self._outages.forget_desk_health()
            self._halts.end("disabled", "unreachable")

    def _exchange(self, request: DeskRequest, token: str) -> Response:
        return self._react_for_fleet(
            self._transport.exchange(token, request.operation, request.query, request.body), token
        )

    def _react_for_fleet(self, response: Response, token: str) -> Response:
        """Act on the answers that concern the whole fleet."""
        if response.status == 401:
            message = (
                "The desk refused the token (401), so the fleet sends nothing more. Replace the token, or run"
                " `kleefleet resume`. If the token is good, Apache may be dropping the header: set CGIPassAuth On."
            )
            self._halts.begin("unauthorized", _quoting_desk(message, response), token=fingerprint(token))
            raise UnavailableError(message)
        if response.status == 429:
            wait = rate_limit_wait(response.retry_after or self._fields.of(response.data).number("retry_after"))
            self.bucket.slow_down(wait)
            self._alerts.send("rate_limited", "The desk answered 429. The fleet waits as asked, then goes slower.")
            raise UnavailableError("the desk asked the fleet to slow down", wait)
        if response.code == "SERVICE_DISABLED":
            message = "The desk's agent API is switched off (503). The fleet goes on by itself when it is back."
            if self._halts.begin("disabled", _quoting_desk(message, response)):
                self.bucket.probe_soon()
            raise UnavailableError(message)
        if response.code == "FORBIDDEN_SCOPE":
            self._preflight.clear()
        if response.code == "OK" and token != self._accepted_token:
            self._accepted_token = token
            self._halts.supersede(fingerprint(token))
        return response

    def _down(self, cause: str) -> UnavailableError:
        message = f"The desk is not answering: {cause}. Check desk.url. The fleet goes on by itself when it is back."
        if self._halts.begin("unreachable", message):
            self.bucket.probe_soon()
        return UnavailableError(message)


def rate_limit_wait(asked: float | None) -> float:
    """The seconds to wait after a 429: what the desk asked for, within bounds, or else a minute."""
    return min(max(asked or 60, 1), 3600)


def _quoting_desk(message: str, response: Response) -> str:
    return f"{message} The desk said: {response.said}" if response.said else message
