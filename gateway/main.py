"""The `kleefleet gateway` process, from start-up to a drained exit."""

import asyncio
import gc
import resource
import socket
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import FrameType

import structlog
import uvicorn

from gateway import metrics
from gateway.audit_upkeep import keep_audit_log
from gateway.edits import follow_edits, open_project
from gateway.errors import StorageDownError
from gateway.http.auth import Callers
from gateway.http.webhooks.handler import NO_MODEL
from gateway.project import Project
from gateway.recovery import prune, recover
from gateway.services import GatewayServices
from gateway.storage.db import Database
from gateway.storage.reconciliation import unresolved
from gateway.tools.system.process import Processes
from shared.errors import SetupError
from shared.project.edits import Reloader
from shared.runtime.connections import server_config
from shared.runtime.listener import open_listener
from shared.runtime.telemetry import configure_logs, serve_metrics
from shared.settings import Settings, variable

log = structlog.get_logger()

TICK_SECONDS = 5
PRUNE_SECONDS = 86_400
OPEN_FILES = 16_384
SYNC_THREADS = 32


def serve(settings: Settings) -> None:
    configure_logs(settings, "gateway")
    _allow_open_files()
    server = GatewayServer(settings)
    serve_metrics(settings, ready=lambda: server.started and server.services.invocations.ready)
    gc.freeze()  # What start-up loaded never becomes garbage, and scanning it again would stall requests.
    server.run([server.listener])


def _start_services(settings: Settings, files: Reloader[Project], callers: Callers) -> GatewayServices:
    project = files.current
    services = GatewayServices(settings, files, callers, _own_database(settings))
    for warning in (*project.warnings, *_gaps(settings, project, callers, has_model=bool(services.model))):
        log.warning("project_warning", message=warning)
    for record in recover(services.db, services.invocations.records, services.clock):
        services.invocations.report_unresolved(record)
    return services


def _gaps(settings: Settings, project: Project, callers: Callers, *, has_model: bool) -> Iterator[str]:
    """Warnings about gaps in the set-up, which otherwise only a first request would show."""
    fleet = callers.by_name.get("fleet")
    if project.agents and not has_model:
        yield NO_MODEL
    if idle := project.agents.keys() - {agent for caller in callers.by_name.values() for agent in caller.agents}:
        yield f"nobody may call {', '.join(sorted(idle))}; list each in a caller's agents or in gateway.fleet_agents"
    if project.runbooks and fleet and fleet.agents and settings.gateway.fleet_agents is None:
        yield "the fleet's token reaches every agent; give other systems [gateway.callers.NAME], and never that token"
    if not settings.operator.token and any(each.tool.needs_approval for each in project.tools.values()):
        yield f"some tools need approval, and nobody can give it until {variable('operator.token')} is set"


def _own_database(settings: Settings) -> Database:
    db = Database(settings.state_dir)
    # A command that inspects the records holds the lock for a moment.
    for _ in range(20):
        if db.take_ownership():
            return db
        time.sleep(0.1)
    raise SetupError(f"state_dir: another gateway is running on {db.folder}; each needs a folder of its own")


def _allow_open_files() -> None:
    """Raises the limit on open files: each waiting repair holds a connection, and each running tool three."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


class GatewayServer(uvicorn.Server):
    def __init__(self, settings: Settings) -> None:
        self._files = open_project(settings)
        project = self._files.current
        callers = Callers(settings, has_runbooks=bool(project.runbooks), agents=project.agents)
        self.services = _start_services(settings, self._files, callers)
        self.listener, self.url = open_listener(settings.gateway.listen, "gateway.listen")
        config = server_config(
            self.services.app,
            interface="asgi3",
            # Half of the descriptors are left for tools and records.
            most_connections=resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 2,
            headers=[("Kleefleet-Gateway", "1")],
            timeout_keep_alive=75,
            timeout_graceful_shutdown=1,
        )
        super().__init__(config)
        self._background: list[asyncio.Task[None]] = []

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        # A file system serves syncs that wait together with one flush, so on a slow disk more threads help.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(SYNC_THREADS))
        await super().startup(sockets)
        log.info("gateway_listening", url=self.url, public_key=self.services.journals.public_key)
        services = self.services
        duties = [self._maintain(), Processes(services.db).end_orphans(), services.consent.run()]
        duties.append(follow_edits(self._files, services.adopt, services.alerts))
        if services.directory_watch:
            duties.append(services.directory_watch.run())
        self._background = [asyncio.create_task(each) for each in duties]

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Unlike uvicorn's own, this does not raise the signal again, so a drained gateway exits with 0."""
        self.services.shutdown.begun = self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for task in self._background:
            task.cancel()
        # It listens while it drains, so that callers can still collect the results of what finishes.
        await self.services.invocations.drain()
        await super().shutdown(sockets)
        await asyncio.to_thread(self.services.close)
        log.info("gateway_stopped")

    async def _maintain(self) -> None:
        services, invocations, next_pruning = self.services, self.services.invocations, time.monotonic()
        metrics.AGENT_SLOTS.set(services.settings.concurrency)
        metrics.AGENT_RUNS.set_function(lambda: invocations.agent_runs)
        while True:
            try:
                invocations.storage.check()
                if invocations.ready:
                    invocations.close_abandoned()
                    services.webhooks.resume_stored()
                    services.alert_repairs.tick()
                    services.cases.report_unrecorded()
                metrics.PAUSED.set(services.controls.paused)
                metrics.PENDING_APPROVALS.set(services.approvals.count_pending())
                metrics.UNRESOLVED.set(len(unresolved(services.db)))
                metrics.DISTRUSTED.set(len(services.trust.distrusted()))
                if time.monotonic() >= next_pruning:
                    await keep_audit_log(services.journals, services.clock, services.settings.audit_days)
                    days = services.settings.retention_days
                    await prune(services.db, services.clock, services.journals.folder, days)
                    next_pruning += PRUNE_SECONDS
            except StorageDownError as error:
                log.error("storage_down", error=str(error))
            except Exception:
                log.exception("housekeeping_failed")  # Were this task to end, no stored delivery would be resumed.
            await asyncio.sleep(TICK_SECONDS)
