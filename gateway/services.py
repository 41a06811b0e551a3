"""The long-lived parts of one gateway, wired together."""

from functools import cached_property
from typing import TYPE_CHECKING

from gateway.approvals import Approvals
from gateway.case_records import CaseRecords
from gateway.claims import Claims
from gateway.clearances import Clearances
from gateway.clock import Clock
from gateway.controls import Controls
from gateway.effects import Effects
from gateway.journal import Archive
from gateway.limits import Limits
from gateway.processes import Processes
from gateway.project import Project
from gateway.store import Store
from gateway.targets import Targets
from gateway.trust import Trust
from shared.alerts import Alerts
from shared.settings import Settings

if TYPE_CHECKING:
    from shared.models import Model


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
        from shared.models import connect  # Only agents need a model, and its SDK takes a second to import.

        return connect(self._model_settings)

    @property
    def ready(self) -> bool:
        return not self.stopping and self.archive.is_usable
