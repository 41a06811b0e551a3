"""The long-lived parts of one gateway, wired together. Only `main` sees them all: each part is given what it needs."""

from copy import copy
from typing import TYPE_CHECKING

from gateway.agents.deferred_model import DeferredModel
from gateway.agents.loop import AgentServices
from gateway.approvers.lookup import Lookup
from gateway.consent.service import ConsentService
from gateway.errors import RequestRefusedError
from gateway.gate import Toolbox
from gateway.http.api.control import ControlApi
from gateway.http.api.directory import DirectoryApi
from gateway.http.api.fleet import FleetApi
from gateway.http.api.guard import Guard
from gateway.http.api.incidents import IncidentApi
from gateway.http.api.links import link_routes
from gateway.http.api.mail import MailApi
from gateway.http.api.people import PeopleApi
from gateway.http.api.service_requests import RequestApi
from gateway.http.app import App
from gateway.http.auth import Callers
from gateway.http.webhooks.handler import Webhooks
from gateway.invocations.lifecycle import Invocations
from gateway.monitoring.repairs import AlertRepairs
from gateway.policy.approvals import Approvals
from gateway.policy.controls import Controls
from gateway.policy.holds import Holds
from gateway.project import Project
from gateway.repairs.clearances import Clearances
from gateway.repairs.incidents import Incidents
from gateway.repairs.job import RepairServices
from gateway.repairs.known_cases import KnownCases
from gateway.repairs.ledger import RepairLedger
from gateway.repairs.limits import RepairLimits
from gateway.repairs.trust import Trust
from gateway.requests.calendar import RequestCalendar
from gateway.requests.ends import AccessEnds
from gateway.requests.job import RequestServices
from gateway.requests.picks import Picks
from gateway.requests.records import RequestRecords
from gateway.requests.take_back import TakeBack
from gateway.requests.watch import DirectoryWatch
from gateway.storage.clock import SteadyClock
from gateway.storage.db import Database
from gateway.storage.journal import JournalFolder
from gateway.tools.executor import ExecutorContext
from gateway.tools.registry import Executors
from shared.llm import providers
from shared.project.edits import Reloader
from shared.project.runbook import editions
from shared.runtime.alerts import Alerts
from shared.settings import Settings, variable

if TYPE_CHECKING:
    from gateway.directory.connector import Directory


class GatewayServices:
    def __init__(self, settings: Settings, files: Reloader[Project], callers: Callers, db: Database) -> None:
        self.settings, self.db = settings.gateway, db
        self.alerts = alerts = Alerts(settings)
        project = files.current
        # The parts share these, and `adopt` changes them in place.
        self._runbooks, self._editions = dict(project.runbooks), editions(project.runbooks)
        self._agents = copy(project.agents)
        self.journals = JournalFolder(db)
        self.clock = clock = SteadyClock(db)
        self.approvals = Approvals(db, clock, self.settings.approval_hours)
        self.controls = Controls(db, clock, Holds(db, self._runbooks, settings.timezone))
        self.trust = Trust(db, clock, alerts)
        self.cases = KnownCases(db, clock, alerts)
        self.model = _choose_model(settings) if project.agents else None

        self.consent = ConsentService(settings, self.journals, clock, self.approvals, alerts)
        self._directory = _open_directory(settings, project) if settings.directory.url else None
        self._staff_approvers = settings.directory.staff_approvers

        context = ExecutorContext(
            settings, db, alerts, directory=self._directory, keep_password=self.consent.vault.keep
        )
        executors = Executors(context)
        self._toolbox = toolbox = Toolbox(
            project.tools, project.scope, project.policies, self.controls, self.journals, executors
        )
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
            incidents=Incidents(db, clock, alerts, settings.timezone, settings.incidents.reports),
            clearances=Clearances(),
            consents=self.consent.consents,
            lookup=self._lookup,
        )
        requests = RequestServices(
            repairs=repairs,
            records=RequestRecords(db, clock),
            picks=Picks(db, clock),
            calendar=RequestCalendar(db, clock, settings.timezone),
            ends=AccessEnds(db),
            vault=self.consent.vault,
            shadow=settings.shadow,
        )
        self.invocations = Invocations(self.settings, self.journals, clock, alerts, repairs.ledger.close_abandoned)
        self.shutdown = self.invocations.shutdown
        take_back = TakeBack(requests, self.invocations)
        self.directory_watch = DirectoryWatch(self._lookup, take_back, alerts) if self._directory else None

        self.alert_repairs = AlertRepairs(settings, repairs, self.invocations, self._runbooks)
        self.webhooks = Webhooks(callers, self.invocations, agents, self._agents, self.alert_repairs)
        fleet_api = FleetApi(self.invocations, requests, self._runbooks)
        control_api = ControlApi(
            db,
            clock,
            self.approvals,
            self.controls,
            self.trust,
            self._runbooks,
            self.consent.consents,
            self._unavailable,
            self._editions,
            lambda: files.mistake,
        )
        apis = (fleet_api, control_api, RequestApi(requests), DirectoryApi(self._directory), MailApi(settings))
        endpoints = [endpoint for api in apis for endpoint in api.endpoints()]
        endpoints += IncidentApi(db, self.controls.holds, repairs.incidents).endpoints()
        self.endpoints = [*endpoints, *PeopleApi(settings, self.journals).endpoints()]
        routes = [*Guard(callers, self.journals).routes(self.endpoints), *link_routes(self.consent.links)]
        self.app = App(self.settings, routes, self.webhooks, lambda: self.invocations.ready)

    def adopt(self, project: Project) -> None:
        """Puts edited files in force. Nothing is awaited here, so no request sees a part of the change."""
        self._runbooks.clear()
        self._runbooks.update(project.runbooks)
        self._editions.clear()
        self._editions.update(editions(project.runbooks))
        self._agents.update(project.agents)
        self._toolbox.tools, self._toolbox.scope, self._toolbox.policies = (
            project.tools,
            project.scope,
            project.policies,
        )
        if self._directory:
            self._directory.approver_groups = tuple(project.approver_groups)

    def close(self) -> None:
        if self._directory:
            self._directory.close()

    def _lookup(self) -> Lookup:
        if self._directory is None:
            raise RequestRefusedError(409, "no_directory", f"the gateway has no {variable('directory.url')}")
        return Lookup(self._directory, self._staff_approvers)

    def _unavailable(self) -> dict[str, str]:
        if not (self.directory_watch and (problem := self.directory_watch.problem)):
            return {}
        return {name: problem for name, runbook in self._runbooks.items() if runbook.needs_directory}


def _open_directory(settings: Settings, project: Project) -> "Directory":
    from gateway.directory.connector import Directory  # Its LDAP client and its matching of names take 8 MiB.

    return Directory(settings.directory, project.approver_groups)


def _choose_model(settings: Settings) -> DeferredModel | None:
    chosen = providers.endpoint(settings.model)
    return DeferredModel(chosen, settings.model) if chosen else None
