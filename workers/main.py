"""`kleefleet worker`: the stage tasks and the heartbeat chain, in one process of threads."""

import threading
import time
from contextlib import suppress
from typing import Any

import structlog

from shared.consumer import consume, ignoring_redis_errors
from shared.run.transitions import STAGES, Stage
from shared.runtime.shutdown import stopping
from shared.settings import Settings
from shared.store import Store, broker, connection
from shared.store.cases.runs import RunLostError, TaskMessage
from shared.store.fleet import workers
from workers import heartbeat, pipeline
from workers.dependencies import Dependencies, build_dependencies
from workers.edits import follow_edits, open_runbooks

log = structlog.get_logger()
SPARE_THREADS = 8


def serve(settings: Settings) -> None:
    app = broker.make_app(settings)
    redis = connection.connect(settings)
    runbook_files = open_runbooks(settings)
    deps = build_dependencies(settings, Store(settings, redis, broker.sender(app)), runbook_files.current)
    threading.Thread(target=follow_edits, args=(deps, runbook_files), name="edits", daemon=True).start()
    slots = threading.BoundedSemaphore(settings.worker.slots)

    def register(stage: Stage) -> None:
        @app.task(name=stage, bind=True)
        def task(self: Any, case_id: int, fence: int) -> None:
            with ignoring_redis_errors():
                # Stages never take the spare threads, so they cannot clog the heartbeats.
                if not slots.acquire(timeout=0.1):
                    deps.store.runs.send(TaskMessage(stage, case_id, fence, str(self.request.argsrepr), 0.2))
                    return
                try:
                    pipeline.advance(deps, case_id, fence)
                finally:
                    slots.release()

    for stage in STAGES:
        register(stage)

    @app.task(name="heartbeat")
    def _(case_id: int, link: int) -> None:
        with ignoring_redis_errors():
            heartbeat.beat(deps, case_id, link)

    log.info("worker_starting", agent_id=deps.agent_id, engine=deps.judge.engine_name, runbooks=len(deps.runbooks))
    consume(
        app,
        settings,
        redis,
        role="worker",
        queues=(broker.STAGES, broker.HEARTBEATS),
        threads=settings.worker.slots + SPARE_THREADS,
        every_two_seconds=lambda: _report_in(deps),
        before_forced_exit=lambda: _abandon(deps),
    )
    with ignoring_redis_errors():
        workers.sign_off(redis, deps.agent_id, settings.worker.slots)


def _report_in(deps: Dependencies) -> None:
    """A task that hangs loses its run in the end, like one whose process died."""
    pipeline.restore_interrupted(deps)
    young = time.monotonic() - heartbeat.STALL_SECONDS
    deps.store.runs.keep(case_id for case_id, (_, began) in deps.held.copy().items() if began > young)
    deps.store.runs.revive_heartbeats()  # Here and not in the scheduler, so that no lease depends on there being one.
    if not stopping.is_set():
        workers.report_in(deps.store.redis, deps.agent_id, deps.settings.worker.slots)
        deps.store.backlog.admit()


def _abandon(deps: Dependencies) -> None:
    for case_id, (fence, _) in deps.held.copy().items():
        with suppress(RunLostError):
            deps.store.runs.abandon(case_id, fence)
