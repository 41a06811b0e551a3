"""The long-lived parts of one gateway, wired together."""

from functools import cached_property
from typing import TYPE_CHECKING

from gateway.policy.approvals import Approvals
from gateway.policy.controls import Controls
from gateway.project import Project
from gateway.repairs.case_records import CaseRecords
from gateway.repairs.clearances import Clearances
from gateway.repairs.ledger import Targets
from gateway.repairs.limits import Limits
from gateway.repairs.trust import Trust
from gateway.storage.clock import Clock
from gateway.storage.db import Store
from gateway.storage.idempotency import Claims
from gateway.storage.journal import Archive
from gateway.tools.command import Processes
from gateway.tools.executors import Effects
from shared.runtime.alerts import Alerts
from shared.settings import Settings

if TYPE_CHECKING:
    from shared.llm.base import Model


class Services:
    def __init__(self, settings: Settings, project: Project, store: Store) -> None:
        self.settings, self.project, self.store = settings.gateway, project, store
        self._model_settings = settings.model
        self.alerts = Alerts(settings)
        self.archive = Archive(store)
        self.claims = Claims(self.archive)
        self.clock = clock = Clock(store)
        self.approvals = Approvals(store, clock, self.settings.approval_hours)
        self.controls = Controls(store, clock)
        self.trust = Trust(store, clock, self.alerts)
        self.targets = Targets(store, clock)
        self.limits = Limits(store, clock, self.alerts, settings.repairs_per_hour)
        self.cases = CaseRecords(store, clock, self.alerts)
        self.clearances = Clearances()
        self.processes = Processes(store, self.settings.tool_memory_mb)
        self.effects = Effects(self.processes, self.alerts, self.settings.tool_slots)
        self.stopping = False

    @cached_property
    def model(self) -> "Model | None":
        from shared.llm.base import connect  # Only agents need a model, and its SDK takes a second to import.

        return connect(self._model_settings)

    @property
    def ready(self) -> bool:
        return not self.stopping and self.archive.is_usable
