"""`kleefleet worker`: the stage tasks and the heartbeat chain, in one process of threads."""

import threading
import time
from contextlib import suppress
from typing import Any, get_args

import structlog

from shared.run.record import Stage
from shared.runtime import broker
from shared.runtime.consumer import consume, ignoring_redis_errors
from shared.runtime.shutdown import stopping
from shared.settings import Settings
from shared.store import Store, connection
from shared.store.cases.runs import BEATS, RunLostError, TaskMessage
from shared.store.fleet import workers
from workers import heartbeat, pipeline
from workers.dependencies import Dependencies, assemble

log = structlog.get_logger()
SPARE_THREADS = 8


def serve(settings: Settings) -> None:
    app = broker.make_app(settings)
    redis = connection.connect(settings)
    kit = assemble(settings, Store(settings, redis, broker.sender(app)))
    slots = threading.BoundedSemaphore(settings.worker.slots)

    def register(stage: Stage) -> None:
        @app.task(name=stage, bind=True)
        def task(self: Any, case_id: int, fence: int) -> None:
            with ignoring_redis_errors():
                # Stages never take the spare threads, so they cannot clog the heartbeats.
                if not slots.acquire(timeout=0.1):
                    kit.store.runs.send(TaskMessage(stage, case_id, fence, str(self.request.argsrepr), 0.2))
                    return
                try:
                    pipeline.advance(kit, case_id, fence)
                finally:
                    slots.release()

    for stage in get_args(Stage):
        register(stage)

    @app.task(name="heartbeat")
    def _(case_id: int, link: int) -> None:
        with ignoring_redis_errors():
            heartbeat.beat(kit, case_id, link)

    log.info("worker_starting", agent_id=kit.agent_id, engine=kit.judge.engine_name, runbooks=len(kit.runbooks))
    consume(
        app,
        settings,
        redis,
        role="worker",
        queues=(broker.STAGES, broker.HEARTBEATS),
        threads=settings.worker.slots + SPARE_THREADS,
        every_two_seconds=lambda: _report_in(kit),
        before_forced_exit=lambda: _abandon(kit),
    )
    with ignoring_redis_errors():
        workers.sign_off(redis, kit.agent_id, settings.worker.slots)


def _report_in(kit: Dependencies) -> None:
    """A task that hangs loses its run in the end, like one whose process died."""
    pipeline.restore_interrupted(kit)
    young = time.monotonic() - heartbeat.STALL_SECONDS
    kit.store.runs.keep(case_id for case_id, (_, began) in kit.held.copy().items() if began > young)
    kit.store.runs.revive(BEATS)  # Here and not in the scheduler, so that no lease depends on there being one.
    if not stopping.is_set():
        workers.report_in(kit.store.redis, kit.agent_id, kit.settings.worker.slots)
        kit.store.backlog.admit()


def _abandon(kit: Dependencies) -> None:
    for case_id, (fence, _) in kit.held.copy().items():
        with suppress(RunLostError):
            kit.store.runs.abandon(case_id, fence)
