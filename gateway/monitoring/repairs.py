"""Running the repairs that alerts ask for. Each is stored before its sender is answered, and outlives a restart."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from functools import partial
from sqlite3 import Row
from typing import Any
from uuid import uuid4

import structlog

from gateway.canonical import digest
from gateway.errors import RequestRefusedError
from gateway.invocations.invocation import Invocation
from gateway.invocations.lifecycle import Invocations
from gateway.invocations.results import InvocationResult, Termination
from gateway.monitoring.routes import Alert, Misfit, WantedRepair, repair_for
from gateway.repairs.job import RepairServices
from gateway.repairs.runner import run_repair
from gateway.storage.idempotency import IdempotencyRecord
from shared.errors import UnavailableError
from shared.gateway.incidents import alert_name
from shared.gateway.schemas import RepairRequest, RepairResult
from shared.project.runbook import Runbook
from shared.settings import Settings

log = structlog.get_logger()

MOST_AT_ONCE = 32
"""So that a storm of alerts leaves the gateway's tool slots to the cases."""
NAMED_IN_AN_ALERT = 5
WAITS = {"scheduled": "held", "needs_approval": "approval"}


class AlertRepairs:
    def __init__(
        self, settings: Settings, services: RepairServices, invocations: Invocations, runbooks: Mapping[str, Runbook]
    ) -> None:
        self._services, self._db, self._invocations = services, services.db, invocations
        self._runbooks, self._shadow = runbooks, settings.shadow
        self._routes = {name: each.runbooks for name, each in settings.gateway.callers.items() if each.runbooks}
        self._running: set[str] = set()
        self._put_off: set[str] = set()
        """Those that met an outage since the last tick."""

    def serves(self, caller: str) -> bool:
        return caller in self._routes

    async def accept(self, caller: str, alerts: Sequence[Alert]) -> dict[str, Any]:
        """Stores what the delivery asks for, and says how its alerts were taken. The sender learns no outcome."""
        self._invocations.shutdown.refuse_if_begun()
        found = [repair_for(each, caller, self._routes[caller], self._runbooks) for each in alerts]
        with self._db.transaction():
            new = [each for each in found if each and self._store(caller, each)]
        await self._db.sync()
        if misfits := [each for each in new if isinstance(each, Misfit)]:
            self._report(caller, [f"{each.why}, for the runbook {each.runbook}" for each in misfits])
        self._start_due()
        return {
            "status": "accepted",
            "repairs": len(new) - len(misfits),
            "refused": len(misfits),
            "ignored": len(alerts) - len(new),
        }

    def tick(self) -> None:
        """Goes on with what a restart, a pause, an outage, a hold or an approval has kept waiting."""
        services, self._put_off = self._services, set()
        still_held = {each.case for each in services.controls.holds.waiting() if not each.is_due}
        pending = {each.id for each in services.approvals.listed(None) if each.status == "pending"}
        for row in self._db.run("SELECT * FROM alert_repairs WHERE state != 'done' AND state != 'due'").fetchall():
            if row["name"] not in still_held and row["approval"] not in pending:
                self._set_state(row["name"], "due" if self._may_go_on(row) else "done")
        self._start_due()

    def _may_go_on(self, row: Row) -> bool:
        """Nobody is asked again after a denial or a lapse. The alert has to fire anew for that."""
        return not row["approval"] or self._services.approvals.get(row["approval"]).status == "approved"

    def _store(self, caller: str, asked: WantedRepair | Misfit) -> bool:
        """False for a reminder. A misfit is stored too, so that it is reported once."""
        params, state = (asked.params, "due") if isinstance(asked, WantedRepair) else ({}, "done")
        added = self._db.run(
            "INSERT OR IGNORE INTO alert_repairs VALUES (?, ?, ?, ?, ?, ?, NULL)",
            *(asked.name, caller, asked.runbook, json.dumps(params), self._services.clock.now(), state),
        )
        return added.rowcount == 1

    def _start_due(self) -> None:
        if self._services.controls.paused or not self._invocations.ready:
            return
        statement = "SELECT * FROM alert_repairs WHERE state != 'done' AND state = 'due' ORDER BY received"
        for row in self._db.run(statement).fetchall():
            if len(self._running) >= MOST_AT_ONCE:
                return
            if row["name"] not in self._running | self._put_off:
                self._start(row)

    def _start(self, row: Row) -> None:
        name, params, runbook = row["name"], json.loads(row["params"]), self._runbooks.get(row["runbook"])
        is_routed = any(each.runbook == row["runbook"] for each in self._routes.get(row["caller"], ()))
        if not (runbook and is_routed and runbook.takes(params)):
            self._set_state(name, "done")  # Its route or its runbook was changed while it waited.
            return
        request = RepairRequest(
            runbook=runbook.name, params=params, case=name, first_seen=row["received"], probe_only=self._shadow
        )
        # Each try has a key of its own. The ledger is what keeps a second one from repeating the fix.
        record = IdempotencyRecord(str(uuid4()), "repair", runbook.name, row["caller"], digest(request.model_dump()))
        try:
            self._invocations.begin(
                record, partial(self._run, self._services.snapshot(), runbook, request, row["caller"])
            )
        except (UnavailableError, RequestRefusedError):
            self._put_off.add(name)
            return
        if task := self._invocations.pending(record.id):
            self._running.add(name)
            task.add_done_callback(partial(self._after_try, name, row["caller"]))

    async def _run(
        self, services: RepairServices, runbook: Runbook, request: RepairRequest, caller: str, invocation: Invocation
    ) -> Termination:
        invocation.journal.write("AlertReceived", caller=caller, alert=alert_name(request.case))
        return await run_repair(services, runbook, request, invocation)

    def _after_try(self, name: str, caller: str, task: asyncio.Task[InvocationResult]) -> None:
        self._running.discard(name)
        if task.cancelled() or task.result()["status"] in ("unavailable", "paused"):
            self._put_off.add(name)
        else:
            repair = task.result().get("repair", {"outcome": "unknown"})
            self._conclude(name, caller, RepairResult.model_validate(repair))
        self._start_due()

    def _conclude(self, name: str, caller: str, result: RepairResult) -> None:
        log.info("alert_repair", alert=name, caller=caller, outcome=result.outcome)
        awaited = result.approval if result.outcome == "needs_approval" else None
        self._set_state(name, WAITS.get(result.outcome, "done"), awaited)
        if result.outcome in ("inconclusive", "refused") and not result.incident:
            self._report(caller, [f"{alert_name(name)} is {result.outcome}: {result.detail}"])

    def _set_state(self, name: str, state: str, approval: str | None = None) -> None:
        self._db.run("UPDATE alert_repairs SET state = ?, approval = ? WHERE name = ?", state, approval, name)
        if state == "done":
            self._services.controls.holds.end_wait(name)

    def _report(self, caller: str, causes: Sequence[str]) -> None:
        named = "; ".join(list(dict.fromkeys(causes))[:NAMED_IN_AN_ALERT])
        message = f"Alerts from {caller} match a route, and no repair ran for them: {named}."
        self._services.alerts.send("alert_not_repaired", message)
