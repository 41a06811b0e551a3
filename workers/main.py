"""`kleefleet worker`: the stage tasks and the heartbeat chain, in one process of threads."""

import threading
import time
from contextlib import closing, suppress
from typing import Any

import structlog

from shared.consumer import consume, ignoring_redis_errors, node_name
from shared.run.transitions import STAGES, Stage
from shared.runtime.shutdown import stopping
from shared.settings import Settings
from shared.store import Store, broker, connection
from shared.store.cases.runs import RunLostError, TaskMessage
from shared.store.fleet import workers
from shared.store.stage_events import StageEvents
from workers import heartbeat, pipeline
from workers.dependencies import Dependencies, build_dependencies
from workers.edits import follow_edits, open_runbooks
from workers.relay import Relay

log = structlog.get_logger()
SPARE_THREADS = 8


def serve(settings: Settings) -> None:
    app = broker.make_app(settings)
    redis = connection.connect(settings)
    runbook_files = open_runbooks(settings)
    relay, events = Relay(broker.sender(app)), StageEvents(app, node_name("worker"))
    deps = build_dependencies(settings, Store(settings, redis, relay.send), runbook_files.current)
    threading.Thread(target=follow_edits, args=(deps, runbook_files), name="edits", daemon=True).start()
    slots = threading.BoundedSemaphore(settings.worker.slots)

    def work_from(first: TaskMessage) -> None:
        with closing(relay.starting_with(first)) as messages:
            for message in messages:
                with events.shown(message), ignoring_redis_errors():
                    pipeline.advance(deps, message.case_id, message.fence)

    def register(stage: Stage) -> None:
        @app.task(name=stage, bind=True, send_events=False)
        def task(self: Any, case_id: int, fence: int) -> None:
            message = TaskMessage(stage, case_id, fence, str(self.request.argsrepr))
            # Stages never take the spare threads, so they cannot clog the heartbeats.
            if not slots.acquire(timeout=0.1):
                relay.send(message._replace(countdown=0.2))
                return
            try:
                work_from(message)
            finally:
                slots.release()

    for stage in STAGES:
        register(stage)

    @app.task(name="heartbeat")
    def _(case_id: int, link: int) -> None:
        with ignoring_redis_errors():
            heartbeat.beat(deps, case_id, link)

    def keep_up() -> None:
        _report_in(deps)
        events.publish()

    log.info("worker_starting", agent_id=deps.agent_id, engine=deps.judge.engine_name, runbooks=len(deps.runbooks))
    consume(
        app,
        settings,
        redis,
        role="worker",
        queues=(broker.STAGES, broker.HEARTBEATS),
        threads=settings.worker.slots + SPARE_THREADS,
        every_two_seconds=keep_up,
        before_forced_exit=lambda: _abandon(deps),
    )
    with ignoring_redis_errors():
        workers.sign_off(redis, deps.agent_id, settings.worker.slots)
        events.publish()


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
