"""An invocation's life: claimed, run under a journal, settled, and replayed ever after."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress
from functools import lru_cache
from typing import Any
from uuid import NAMESPACE_URL, uuid5

import structlog

from gateway import metrics
from gateway.errors import PausedError, RequestRefusedError, StorageDownError
from gateway.services import Services
from gateway.storage.canonical import digest, timestamp
from gateway.storage.health import StorageWatch
from gateway.storage.idempotency import Claim
from gateway.storage.journal import Journal
from shared.errors import UnavailableError

log = structlog.get_logger()

SCOPE = "http:input:v1"
MAX_FLEET_RUNS = 4096
ERRORS = {
    "in_progress": "this key's work is still going on; ask again with the same key",
    "conflict": "this key was used for another caller, URI, body or agent source",
    "unresolved": "the run's effects are not known; an operator must reconcile it",
    "reconciled": "an operator has ruled on this run, and it is never run again",
}

Result = dict[str, Any]
Reason = str | dict[str, dict[str, str]]


def error(message: str) -> Reason:
    return {"Error": {"message": message}}


@lru_cache(1024)
def agent_id(kind: str, name: str) -> str:
    return str(uuid5(NAMESPACE_URL, f"kleefleet:{kind}:{name}"))


class Run:
    """One execution. Its work fills `result` as it goes, so that an interrupted run still reports what it did."""

    def __init__(self, claim: Claim, journal: Journal) -> None:
        self.claim, self.journal = claim, journal
        self.result: Result = {}
        self.acted = False
        """A call that changes something was dispatched."""
        self.in_doubt = False
        """If the run ended now, nobody could say what it had done."""
        self.unattended = False
        """Its sender was told 202 and never asks for the result."""
        self.cancelled: str | None = None
        self.deadline: asyncio.Timeout | None = None

    @property
    def can_start_over(self) -> bool:
        """A shutdown cut it off before any change, and nobody will send it again: the next gateway takes it up."""
        return self.unattended and bool(self.cancelled) and not self.acted

    def cancel(self, why: str) -> None:
        self.cancelled = self.cancelled or why
        if self.deadline and not self.deadline.expired():
            self.deadline.reschedule(0)


Work = Callable[[Run], Awaitable[Reason]]


class Invocations:
    def __init__(self, services: Services) -> None:
        self._services, self._claims = services, services.claims
        self._live: dict[str, tuple[Run, asyncio.Task[Result]]] = {}
        self._agent_slots = asyncio.Semaphore(services.settings.concurrency)
        self.agent_runs = 0
        self.storage = StorageWatch(services)
        self._unclosed: dict[str, tuple[Run, bool]] = {}
        """Abandoned runs whose ending could not be written yet, each with whether its key is spent."""

    def known(self, wanted: Claim) -> Result | None:
        """What is already known under this key. Another caller or request learns only that the key is taken."""
        if wanted.id in self._unclosed:
            self._close(wanted.id)
        claim = self._claims.find(wanted.id)
        if not claim:
            return None
        if (claim.caller, claim.request_hash) != (wanted.caller, wanted.request_hash):
            return state("conflict")
        if claim.id in self._live or (claim.state == "queued" and claim.delivery):
            return state("in_progress")
        if claim.state == "settled":
            return self._claims.verified_result(claim) | {"replayed": True}
        if claim.state == "queued":
            self._claims.give_back(claim.id)
            return None
        audit = self._services.archive.audit(claim.journal) if claim.journal else None
        if claim.receipt:
            receipt = json.loads(claim.receipt)
            ruling = {"resolution": receipt["payload"], "resolution_signature": receipt["signature"]}
            return state("reconciled") | {"audit": audit, "work_repeated": False, **ruling}
        return self._claims.verified_result(claim) | state("unresolved") | {"audit": audit}

    def begin(self, claim: Claim, work: Work, seconds: float | None = None) -> None:
        """Nothing may be awaited between `known` and this, which is what makes a claim exclusive."""
        settings = self._services.settings
        if self._services.stopping:
            raise UnavailableError("the gateway is shutting down")
        if claim.kind == "agent":
            full = self.agent_runs >= settings.concurrency + (settings.backlog if claim.delivery else 0)
        else:
            full = len(self._live) - self.agent_runs >= MAX_FLEET_RUNS
        if full:
            raise RequestRefusedError(429, "busy", "too many runs at once; send the same request later")
        self.storage.require()
        claim.created = self._services.clock.now()
        try:
            self._claims.make(claim)
        except StorageDownError:
            self.storage.check()
            raise
        self.resume(claim, work, seconds)

    def resume(self, claim: Claim, work: Work, seconds: float | None) -> None:
        run = Run(claim, Journal(self._services.archive, agent_id(claim.kind, claim.name)))
        self.agent_runs += claim.kind == "agent"
        self._live[claim.id] = run, asyncio.create_task(self._own(run, work, seconds))

    def close_abandoned(self) -> None:
        """Writes the endings that a storage outage held up."""
        for key in list(self._unclosed):
            self._close(key)

    def stored(self) -> list[Claim]:
        """Deliveries that were accepted and that no task holds."""
        return [claim for claim in self._claims.in_state("queued", but=self._live) if claim.delivery]

    def pending(self, key: str) -> "asyncio.Task[Result] | None":
        return self._live[key][1] if key in self._live else None

    def cancel(self, key: str, why: str) -> None:
        if key in self._live:
            self._live[key][0].cancel(why)

    async def drain(self) -> None:
        """Running work gets `shutdown_seconds` to end. Stored deliveries that have not begun stay stored."""
        self._services.stopping = True
        for seconds in (self._services.settings.shutdown_seconds, 3):
            if self._live:
                await asyncio.wait([task for _, task in self._live.values()], timeout=seconds)
            for key in self._live:
                self.cancel(key, "the gateway is shutting down")

    async def _own(self, run: Run, work: Work, seconds: float | None) -> Result:
        claim = run.claim
        try:
            async with self._agent_slots if claim.kind == "agent" else nullcontext():
                result = await self._execute(run, work, seconds)
        except Exception as failure:
            result = self._abandon(run, failure)
        finally:
            del self._live[claim.id]
            self.agent_runs -= claim.kind == "agent"
        metrics.RUNS.labels(claim.kind, result["status"]).inc()
        return result

    async def _execute(self, run: Run, work: Work, seconds: float | None) -> Result:
        claim, journal, began = run.claim, run.journal, time.monotonic()
        if self._services.stopping:
            raise UnavailableError("the gateway is shutting down")
        invocation = {"id": claim.id, "scope": SCOPE, "request_hash": claim.request_hash}
        journal.write("Started", execution_context={"invocation": invocation, "kind": claim.kind, "name": claim.name})
        self._claims.start(claim.id, journal.name)
        try:
            reason = await self._work(run, work, seconds)
        except Exception as failure:
            with suppress(StorageDownError):
                stated = str(failure) if isinstance(failure, UnavailableError) else "an internal error"
                journal.write("Terminated", reason="UnconfirmedEffects" if run.in_doubt else error(stated))
            raise
        status = "unresolved" if run.in_doubt else "completed" if reason == "Completed" else "failed"
        result = run.result | {
            "status": status,
            "agent_id": agent_id(claim.kind, claim.name),
            "termination_reason": "UnconfirmedEffects" if run.in_doubt else reason,
            "audit": journal.audit,
            "latency_ms": round((time.monotonic() - began) * 1000),
            "timestamp": timestamp(),
        }
        journal.write(
            "Terminated",
            reason=result["termination_reason"],
            iterations=journal.iteration,
            total_usage=result.get("total_usage"),
            duration=result["latency_ms"],
            result_hash=digest(result),
        )
        await journal.sync()
        self._claims.settle(claim, journal.name, result)
        await self._services.store.sync()
        if run.in_doubt:
            self._report_unresolved(claim)
            return result | state("unresolved")
        # A denial is the agent's own rules passing over an event, and no loss.
        if run.unattended and status == "failed" and "PolicyDenial" not in reason:
            self._services.alerts.send(
                "delivery_failed",
                f"The agent {claim.name} did not finish a delivery, and it will not be run again. "
                f"See `kleefleet invocation inspect {claim.id}`.",
            )
        return result

    async def _work(self, run: Run, work: Work, seconds: float | None) -> Reason:
        try:
            async with asyncio.timeout(0 if run.cancelled else seconds) as run.deadline:
                return await work(run)
        except TimeoutError:
            if (run.claim.kind != "agent" and not run.in_doubt) or run.can_start_over:
                raise UnavailableError(run.cancelled or "the run timed out") from None
            return error(f"cancelled: {run.cancelled}") if run.cancelled else "Timeout"
        finally:
            run.deadline = None

    def _abandon(self, run: Run, failure: Exception) -> Result:
        """The run could not be settled. Its key is free again only if it is certain that nothing was changed."""
        expected = isinstance(failure, UnavailableError)
        if not expected or isinstance(failure, StorageDownError):
            log.error("run_abandoned", invocation=run.claim.id, exc_info=failure)
        # An agent that has been to the model, or a stored delivery that trips a bug, must not go round again.
        reasoned = run.journal.iteration and not run.can_start_over
        spent = run.acted or reasoned or (run.claim.delivery and not expected)
        self._unclosed[run.claim.id] = run, bool(spent)
        with suppress(StorageDownError):
            self._close(run.claim.id)
        if isinstance(failure, StorageDownError):
            self.storage.check()
        if not spent:
            status = "paused" if isinstance(failure, PausedError) else "unavailable"
            return {"status": status, "error": str(failure)} if expected else {"status": "error"}
        self._report_unresolved(run.claim)
        return state("unresolved") | {"audit": run.journal.audit}

    def _close(self, key: str) -> None:
        (run, spent), store = self._unclosed[key], self._services.store
        with store.transaction():
            if run.acted:
                statement = "UPDATE repairs SET state = 'unknown', ended = ? WHERE invocation = ? AND state = 'started'"
                store.run(statement, self._services.clock.now(), key)
            else:
                store.run("DELETE FROM repairs WHERE invocation = ? AND state = 'started'", key)
            (self._claims.leave_unresolved if spent else self._claims.give_back)(key)
        del self._unclosed[key]

    def _report_unresolved(self, claim: Claim) -> None:
        self._services.alerts.send("unresolved", unresolved_message(claim))


def state(status: str) -> Result:
    return {"status": status, "error": ERRORS[status]}


def unresolved_message(claim: Claim) -> str:
    return (
        f"Nobody knows how the {claim.kind} {claim.name} ended, and it will not be run again by itself. "
        f"See `kleefleet invocation inspect {claim.id}`."
    )
