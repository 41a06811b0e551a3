"""The long-lived parts of one gateway, wired together. Only `main` sees them all: each part is given what it needs."""

from typing import TYPE_CHECKING

from gateway.agents.loop import AgentServices
from gateway.gate import Toolbox
from gateway.http.api import guarded_routes
from gateway.http.app import App
from gateway.http.auth import Callers
from gateway.http.control_api import ControlApi
from gateway.http.fleet_api import FleetApi
from gateway.http.webhooks import Webhooks
from gateway.invocations.lifecycle import Invocations
from gateway.policy.approvals import Approvals
from gateway.policy.controls import Controls
from gateway.project import Project
from gateway.repairs.clearances import Clearances
from gateway.repairs.job import RepairServices
from gateway.repairs.known_cases import KnownCases
from gateway.repairs.ledger import RepairLedger
from gateway.repairs.limits import RepairLimits
from gateway.repairs.trust import Trust
from gateway.storage.clock import SteadyClock
from gateway.storage.db import Database
from gateway.storage.journal import JournalFolder
from gateway.tools.executor import ExecutorContext
from gateway.tools.registry import Executors
from shared.runtime.alerts import Alerts
from shared.settings import Settings

if TYPE_CHECKING:
    from shared.llm.model import Model


class GatewayServices:
    def __init__(self, settings: Settings, project: Project, callers: Callers, db: Database) -> None:
        self.settings, self.db = settings.gateway, db
        alerts = Alerts(settings)
        self.journals = JournalFolder(db)
        self.clock = clock = SteadyClock(db)
        self.approvals = Approvals(db, clock, self.settings.approval_hours)
        self.controls = Controls(db, clock)
        self.trust = Trust(db, clock, alerts)
        self.cases = KnownCases(db, clock, alerts)
        self.model = _connect_model(settings) if project.agents else None

        executors = Executors(ExecutorContext(settings, db, alerts))
        toolbox = Toolbox(project.tools, project.scope, project.policies, self.controls, self.journals, executors)
        agents = AgentServices(self.settings, toolbox, self.approvals, alerts, self.model)
        repairs = RepairServices(
            toolbox=toolbox,
            db=db,
            clock=clock,
            alerts=alerts,
            approvals=self.approvals,
            controls=self.controls,
            ledger=RepairLedger(db, clock),
            limits=RepairLimits(db, clock, alerts, settings.repairs_per_hour),
            trust=self.trust,
            cases=self.cases,
            clearances=Clearances(),
        )
        self.invocations = Invocations(self.settings, self.journals, clock, alerts, repairs.ledger.close_abandoned)
        self.shutdown = self.invocations.shutdown

        self.webhooks = Webhooks(callers, self.invocations, agents, project.agents)
        fleet_api = FleetApi(self.invocations, repairs, project.runbooks)
        control_api = ControlApi(db, clock, self.approvals, self.controls, self.trust, project.runbooks)
        routes = guarded_routes(callers, [*fleet_api.endpoints(), *control_api.endpoints()])
        self.app = App(self.settings, routes, self.webhooks, lambda: self.invocations.ready)


def _connect_model(settings: Settings) -> "Model | None":
    from shared.llm.providers import connect  # Only agents need a model, and its SDK takes a second to import.

    return connect(settings.model)
