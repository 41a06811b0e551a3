"""What a stage asks of the gateway in passing. A gateway that is down or frozen must hold up no other case."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from shared.errors import FleetError, UnavailableError
from shared.gateway.incidents import Incident
from shared.gateway.schemas import Approval, ScheduledCase, Unclear
from shared.store.cases import reopenings
from workers.dependencies import Dependencies

PATIENCE_SECONDS = 2
REST_SECONDS = 8
Reply = TypeVar("Reply")


def latest_approval(deps: Dependencies, number: str) -> Approval | None:
    """The case's latest request for approval. Raises UnavailableError within moments if the gateway does not say."""
    if not (gateway := deps.gateway):
        return None
    return next(iter(_briefly(deps, lambda: gateway.approvals(number))), None)


def scheduled_day(deps: Dependencies, number: str) -> ScheduledCase | None:
    """The day for which the case's request waits. It fails as `latest_approval` does."""
    if not (gateway := deps.gateway):
        return None
    now = deps.store.clock()
    return next((each for each in _briefly(deps, lambda: gateway.scheduled(now=now)) if each.case == number), None)


def unclear_words(deps: Dependencies, number: str) -> tuple[Unclear, ...]:
    """The case's words that wait for a pick. It fails as `latest_approval` does."""
    if not (gateway := deps.gateway):
        return ()
    return tuple(_briefly(deps, lambda: gateway.unclear(number)))


def latest_incidents(deps: Dependencies) -> list[Incident]:
    """They only add a line to a note, so there are none if the gateway does not say."""
    if gateway := deps.gateway:
        with suppress(UnavailableError):
            return _briefly(deps, gateway.incidents)
    return []


def report_reopened(deps: Dependencies, number: str) -> None:
    """Tell the gateway now if it answers. Otherwise the scheduler does, once it is back."""
    if gateway := deps.gateway:
        reopenings.record(deps.store.redis, number)
        with suppress(UnavailableError):
            _briefly(deps, lambda: reopenings.report(deps.store.redis, gateway, number))


def _briefly(deps: Dependencies, call: Callable[[], Reply]) -> Reply:
    """The call runs in a thread of its own, since the client would wait much longer than a claim can."""
    if deps.store.outages.is_gateway_silent():
        raise UnavailableError("the gateway does not answer")
    caller = ThreadPoolExecutor(1, thread_name_prefix="gateway")
    try:
        return caller.submit(call).result(PATIENCE_SECONDS)
    except (FleetError, TimeoutError):
        deps.store.outages.set_gateway_silent(REST_SECONDS)  # The next cases need not find out one by one.
        raise UnavailableError("the gateway does not answer") from None
    finally:
        caller.shutdown(wait=False)
