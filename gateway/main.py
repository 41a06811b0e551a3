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
from gateway.errors import StorageDownError
from gateway.http.app import App
from gateway.http.auth import Callers
from gateway.http.webhooks import NO_MODEL
from gateway.invocations import unresolved_message
from gateway.project import Project, load_project
from gateway.services import Services
from gateway.storage.db import Store
from gateway.storage.reconciliation import unresolved
from gateway.storage.recovery import prune, recover
from shared.errors import SetupError
from shared.runtime.connections import bounded_protocol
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
    server = Server(settings)
    serve_metrics(settings, ready=lambda: server.started and server.app.ready)
    gc.freeze()  # What start-up loaded never becomes garbage, and scanning it again would stall requests.
    server.run([server.listener])


def _start_services(settings: Settings, project: Project, callers: Callers) -> Services:
    services = Services(settings, project, _own_store(settings))
    for warning in (*project.warnings, *_gaps(settings, services, callers)):
        log.warning("project_warning", message=warning)
    for claim in recover(services.store, services.claims, services.clock):
        services.alerts.send("unresolved", unresolved_message(claim))
    return services


def _gaps(settings: Settings, services: Services, callers: Callers) -> Iterator[str]:
    """What a first request would otherwise be the one to find out."""
    project, fleet = services.project, callers.by_name.get("fleet")
    if project.agents and not services.model:
        yield NO_MODEL
    if idle := project.agents.keys() - {agent for caller in callers.by_name.values() for agent in caller.agents}:
        yield f"nobody may call {', '.join(sorted(idle))}; list each in a caller's agents or in gateway.fleet_agents"
    if project.runbooks and fleet and fleet.agents and settings.gateway.fleet_agents is None:
        yield "the fleet's token reaches every agent; give other systems [gateway.callers.NAME], and never that token"
    if not settings.operator.token and any(each.tool.needs_approval for each in project.tools.values()):
        yield f"some tools need approval, and nobody can give it until {variable('operator.token')} is set"


def _own_store(settings: Settings) -> Store:
    store = Store(settings.state_dir)
    # A command that inspects the records holds the lock for a moment.
    for _ in range(20):
        if store.take_ownership():
            return store
        time.sleep(0.1)
    raise SetupError(f"state_dir: another gateway is running on {store.folder}; each needs a folder of its own")


def _allow_open_files() -> None:
    """Each waiting repair holds a connection, and each running tool three descriptors."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


class Server(uvicorn.Server):
    def __init__(self, settings: Settings) -> None:
        project = load_project(settings)
        callers = Callers(settings, has_runbooks=bool(project.runbooks), agents=project.agents)
        self.services = _start_services(settings, project, callers)
        self.listener, self.url = open_listener(settings.gateway.listen, "gateway.listen")
        self.app = App(self.services, callers)
        config = uvicorn.Config(
            self.app,
            interface="asgi3",
            lifespan="off",
            # Half of the descriptors are left for tools and records.
            http=bounded_protocol(resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 2),
            ws="none",
            log_config=None,
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            headers=[("Kleefleet-Gateway", "1")],
            timeout_keep_alive=75,
            timeout_graceful_shutdown=1,
        )
        super().__init__(config)
        self._chores: list[asyncio.Task[None]] = []

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        # A file system serves syncs that wait together with one flush, so on a slow disk more threads help.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(SYNC_THREADS))
        await super().startup(sockets)
        log.info("gateway_listening", url=self.url, public_key=self.services.archive.public_key)
        self._chores = [
            asyncio.create_task(each) for each in (self._keep_house(), self.services.processes.end_orphans())
        ]

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Unlike uvicorn's own, this does not raise the signal again, so a drained gateway exits with 0."""
        self.services.stopping = self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for chore in self._chores:
            chore.cancel()
        # It listens while it drains, so that callers can still collect the results of what finishes.
        await self.app.invocations.drain()
        await super().shutdown(sockets)
        log.info("gateway_stopped")

    async def _keep_house(self) -> None:
        services, invocations, next_pruning = self.services, self.app.invocations, time.monotonic()
        metrics.AGENT_SLOTS.set(services.settings.concurrency)
        metrics.AGENT_RUNS.set_function(lambda: invocations.agent_runs)
        while True:
            try:
                invocations.storage.check()
                if self.app.ready:
                    invocations.close_abandoned()
                    self.app.webhooks.resume_stored()
                    services.cases.report_unrecorded()
                metrics.PAUSED.set(services.controls.paused)
                metrics.PENDING_APPROVALS.set(services.approvals.count_pending())
                metrics.UNRESOLVED.set(len(unresolved(services.store)))
                metrics.DISTRUSTED.set(len(services.trust.distrusted()))
                if time.monotonic() >= next_pruning:
                    days = services.settings.retention_days
                    await prune(services.store, services.clock, services.archive.folder, days)
                    next_pruning += PRUNE_SECONDS
            except StorageDownError as error:
                log.error("storage_down", error=str(error))
            except Exception:
                log.exception("housekeeping_failed")  # Were this task to end, no stored delivery would be resumed.
            await asyncio.sleep(TICK_SECONDS)
