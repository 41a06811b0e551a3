"""An invocation's life: recorded under its key, run under a journal, settled, and replayed ever after."""

import asyncio
import json
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from typing import NamedTuple, cast

import structlog

from gateway import metrics
from gateway.canonical import digest, timestamp
from gateway.errors import PausedError, RequestRefusedError, StorageDownError
from gateway.invocations.invocation import SHUTTING_DOWN, Effects, Invocation, Shutdown, Work
from gateway.invocations.results import (
    Errored,
    InvocationResult,
    PolicyDenial,
    Status,
    Stop,
    Termination,
    explained,
    termination_json,
)
from gateway.storage.clock import SteadyClock
from gateway.storage.health import StorageWatch
from gateway.storage.idempotency import SCOPE, IdempotencyRecord, IdempotencyRecords, agent_id
from gateway.storage.journal import Journal, JournalFolder
from shared.errors import UnavailableError
from shared.runtime.alerts import Alerts
from shared.settings.gateway import GatewaySettings

log = structlog.get_logger()

MAX_FLEET_RUNS = 4096
SECONDS_TO_CANCEL = 3


class _Live(NamedTuple):
    invocation: Invocation
    task: asyncio.Task[InvocationResult]


class _Abandoned(NamedTuple):
    effects: Effects
    is_key_spent: bool


class Invocations:
    """`on_abandoned` is told the key and effects of one that could not be settled, in the transaction that ends it."""

    def __init__(
        self,
        settings: GatewaySettings,
        journals: JournalFolder,
        clock: SteadyClock,
        alerts: Alerts,
        on_abandoned: Callable[[str, Effects], None],
    ) -> None:
        self._settings, self._journals, self._db = settings, journals, journals.db
        self._clock, self._alerts, self._on_abandoned = clock, alerts, on_abandoned
        self.records = IdempotencyRecords(journals)
        self.storage = StorageWatch(journals, clock, alerts)
        self.shutdown = Shutdown()
        self.agent_runs = 0
        self._agent_slots = asyncio.Semaphore(settings.concurrency)
        self._live: dict[str, _Live] = {}
        self._unclosed: dict[str, _Abandoned] = {}
        """Abandoned invocations whose ending could not be written yet."""

    @property
    def ready(self) -> bool:
        return not self.shutdown.begun and self._journals.is_usable and self.storage.is_up

    def known(self, wanted: IdempotencyRecord) -> InvocationResult | None:
        """What is already known under this key. Another caller or request learns only that the key is taken."""
        if wanted.id in self._unclosed:
            self._close(wanted.id)
        record = self.records.find(wanted.id)
        if not record:
            return None
        if (record.caller, record.request_hash) != (wanted.caller, wanted.request_hash):
            return explained("conflict")
        if record.id in self._live or (record.state == "queued" and record.delivery):
            return explained("in_progress")
        if record.state == "queued":
            self.records.give_back(record.id)
            return None
        return self._replay(record)

    def _replay(self, record: IdempotencyRecord) -> InvocationResult:
        if record.state == "settled":
            return {**self._saved(record), "replayed": True}
        audit = self._journals.audit(record.journal) if record.journal else None
        if not record.receipt:
            return {**self._saved(record), **explained("unresolved"), "audit": audit}
        receipt = json.loads(record.receipt)
        return {
            **explained("reconciled"),
            "audit": audit,
            "work_repeated": False,
            "resolution": receipt["payload"],
            "resolution_signature": receipt["signature"],
        }

    def _saved(self, record: IdempotencyRecord) -> InvocationResult:
        # Its seal shows that this is what `_execute` saved.
        return cast(InvocationResult, self.records.verified_result(record))

    def begin(self, record: IdempotencyRecord, work: Work, seconds: float | None = None) -> None:
        """Takes the key and starts its work. Nothing may be awaited between `known` and this, or two could take it."""
        self.shutdown.refuse_if_begun()
        if self._is_full(record):
            raise RequestRefusedError(429, "busy", "too many runs at once; send the same request later")
        self.storage.require()
        record.created = self._clock.now()
        try:
            self.records.add(record)
        except StorageDownError:
            self.storage.check()
            raise
        self.resume(record, work, seconds)

    def _is_full(self, record: IdempotencyRecord) -> bool:
        if record.kind != "agent":
            return len(self._live) - self.agent_runs >= MAX_FLEET_RUNS
        backlog = self._settings.backlog if record.delivery else 0
        return self.agent_runs >= self._settings.concurrency + backlog

    def resume(self, record: IdempotencyRecord, work: Work, seconds: float | None) -> None:
        """Starts the work of a key that is already taken."""
        invocation = Invocation(record, Journal(self._journals, agent_id(record.kind, record.name)), self.shutdown)
        self.agent_runs += record.kind == "agent"
        self._live[record.id] = _Live(invocation, asyncio.create_task(self._own(invocation, work, seconds)))

    def close_abandoned(self) -> None:
        """Writes the endings that a storage outage held up."""
        for key in list(self._unclosed):
            self._close(key)

    def stored(self) -> list[IdempotencyRecord]:
        """Deliveries that were accepted and that no task holds."""
        return [record for record in self.records.in_state("queued", but=self._live) if record.delivery]

    async def sync(self) -> None:
        """Waits until every key that has been taken is on the disk."""
        await self._db.sync()

    def pending(self, key: str) -> asyncio.Task[InvocationResult] | None:
        return self._live[key].task if key in self._live else None

    def cancel(self, key: str, why: str) -> None:
        if key in self._live:
            self._live[key].invocation.cancel(why)

    async def drain(self) -> None:
        """Gives running work `shutdown_seconds` to end. Stored deliveries that have not begun stay stored."""
        self.shutdown.begun = True
        for seconds in (self._settings.shutdown_seconds, SECONDS_TO_CANCEL):
            if self._live:
                await asyncio.wait([live.task for live in self._live.values()], timeout=seconds)
            for key in self._live:
                self.cancel(key, SHUTTING_DOWN)

    async def _own(self, invocation: Invocation, work: Work, seconds: float | None) -> InvocationResult:
        record = invocation.record
        try:
            async with self._agent_slots if record.kind == "agent" else nullcontext():
                result = await self._execute(invocation, work, seconds)
        except Exception as failure:
            result = self._abandon(invocation, failure)
        finally:
            del self._live[record.id]
            self.agent_runs -= record.kind == "agent"
        metrics.RUNS.labels(record.kind, result["status"]).inc()
        return result

    async def _execute(self, invocation: Invocation, work: Work, seconds: float | None) -> InvocationResult:
        record, journal, began = invocation.record, invocation.journal, time.monotonic()
        self.shutdown.refuse_if_begun()
        request = {"id": record.id, "scope": SCOPE, "request_hash": record.request_hash}
        journal.write("Started", execution_context={"invocation": request, "kind": record.kind, "name": record.name})
        self.records.start(record.id, journal.name)
        try:
            termination = _unless_in_doubt(invocation, await _within(seconds, invocation, work))
        except Exception as failure:
            stated = Errored(str(failure) if isinstance(failure, UnavailableError) else "an internal error")
            with suppress(StorageDownError):
                journal.write("Terminated", reason=termination_json(_unless_in_doubt(invocation, stated)))
            raise
        result = await self._settle(invocation, termination, time.monotonic() - began)
        if result["status"] == "unresolved":
            self.report_unresolved(record)
            return {**result, **explained("unresolved")}
        # A denial is the agent's own rules passing over an event, and no loss.
        if invocation.unattended and result["status"] == "failed" and not isinstance(termination, PolicyDenial):
            self._alerts.send(
                "delivery_failed",
                f"The agent {record.name} did not finish a delivery, and it will not be run again. "
                f"See `kleefleet invocation inspect {record.id}`.",
            )
        return result

    async def _settle(self, invocation: Invocation, termination: Termination, seconds: float) -> InvocationResult:
        """Ends the journal, and saves the result under the key."""
        record, journal = invocation.record, invocation.journal
        result: InvocationResult = {
            "status": _status(termination),
            "agent_id": agent_id(record.kind, record.name),
            "termination_reason": termination_json(termination),
            "audit": journal.audit,
            "latency_ms": round(seconds * 1000),
            "timestamp": timestamp(),
        }
        result = cast(InvocationResult, {**invocation.report, **result})
        journal.write(
            "Terminated",
            reason=result["termination_reason"],
            iterations=journal.iteration,
            total_usage=result.get("total_usage"),
            duration=result["latency_ms"],
            result_hash=digest(result),
        )
        await journal.sync_alone()
        self.records.settle(record, journal.hash, result)
        await self._db.sync()
        return result

    def _abandon(self, invocation: Invocation, failure: Exception) -> InvocationResult:
        """Ends an invocation that could not be settled."""
        record, is_outage = invocation.record, isinstance(failure, UnavailableError)
        if not is_outage or isinstance(failure, StorageDownError):
            log.error("run_abandoned", invocation=record.id, exc_info=failure)
        is_key_spent = _is_key_spent(invocation, is_outage=is_outage)
        self._unclosed[record.id] = _Abandoned(invocation.effects, is_key_spent)
        with suppress(StorageDownError):
            self._close(record.id)
        if isinstance(failure, StorageDownError):
            self.storage.check()
        if is_key_spent:
            self.report_unresolved(record)
            return {**explained("unresolved"), "audit": invocation.journal.audit}
        if not is_outage:
            return {"status": "error"}
        return {"status": "paused" if isinstance(failure, PausedError) else "unavailable", "error": str(failure)}

    def _close(self, key: str) -> None:
        abandoned = self._unclosed[key]
        with self._db.transaction():
            self._on_abandoned(key, abandoned.effects)
            if abandoned.is_key_spent:
                self.records.leave_unresolved(key)
            else:
                self.records.give_back(key)
        del self._unclosed[key]

    def report_unresolved(self, record: IdempotencyRecord) -> None:
        self._alerts.send(
            "unresolved",
            f"Nobody knows how the {record.kind} {record.name} ended, and it will not be run again by itself. "
            f"See `kleefleet invocation inspect {record.id}`.",
        )


async def _within(seconds: float | None, invocation: Invocation, work: Work) -> Termination:
    """Does the work until its time is up or it is cancelled. Raises UnavailableError if it can be done again later."""
    try:
        async with asyncio.timeout(0 if invocation.cancelled else seconds) as invocation.deadline:
            return await work(invocation)
    except TimeoutError:
        fleet_asks_again = invocation.record.kind != "agent" and invocation.effects is not Effects.IN_DOUBT
        if fleet_asks_again or invocation.can_start_over:
            raise UnavailableError(invocation.cancelled or "the run timed out") from None
        return Errored(f"cancelled: {invocation.cancelled}") if invocation.cancelled else Stop.TIMEOUT
    finally:
        invocation.deadline = None


def _unless_in_doubt(invocation: Invocation, termination: Termination) -> Termination:
    return Stop.UNCONFIRMED_EFFECTS if invocation.effects is Effects.IN_DOUBT else termination


def _status(termination: Termination) -> Status:
    if termination is Stop.UNCONFIRMED_EFFECTS:
        return "unresolved"
    return "completed" if termination is Stop.COMPLETED else "failed"


def _is_key_spent(invocation: Invocation, *, is_outage: bool) -> bool:
    """Whether an abandoned invocation must never run again."""
    if invocation.effects is not Effects.NONE:
        return True
    has_asked_the_model = invocation.journal.iteration > 0
    if has_asked_the_model and not invocation.can_start_over:
        return True
    # A stored delivery that trips a bug would go round for ever.
    return bool(invocation.record.delivery) and not is_outage
