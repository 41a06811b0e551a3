"""`kleefleet worker`: the stage tasks and the heartbeat chain, in one process of threads."""

import threading
import time
from contextlib import suppress
from typing import Any, get_args

import structlog

from shared import broker, redis_link, roster
from shared.process import consume, outliving_redis
from shared.run import Stage
from shared.runs import BEATS, Hint, StopWorkingError
from shared.settings import Settings
from shared.shutdown import stopping
from shared.store import Store
from workers import heartbeat, stages
from workers.kit import Kit, assemble

log = structlog.get_logger()
SPARE_THREADS = 8


def serve(settings: Settings) -> None:
    app = broker.make_app(settings)
    redis = redis_link.connect(settings)
    kit = assemble(settings, Store(settings, redis, broker.sender(app)))
    slots = threading.BoundedSemaphore(settings.worker.slots)

    def register(stage: Stage) -> None:
        @app.task(name=stage, bind=True)
        def task(self: Any, case_id: int, fence: int) -> None:
            with outliving_redis():
                # Stages never take the spare threads, so they cannot clog the heartbeats.
                if not slots.acquire(timeout=0.1):
                    kit.store.runs.send(Hint(stage, case_id, fence, str(self.request.argsrepr), 0.2))
                    return
                try:
                    stages.advance(kit, case_id, fence)
                finally:
                    slots.release()

    for stage in get_args(Stage):
        register(stage)

    @app.task(name="heartbeat")
    def _(case_id: int, link: int) -> None:
        with outliving_redis():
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
    with outliving_redis():
        roster.sign_off(redis, kit.agent_id, settings.worker.slots)


def _report_in(kit: Kit) -> None:
    """A task that hangs loses its run in the end, like one whose process died."""
    stages.restore_interrupted(kit)
    young = time.monotonic() - heartbeat.STALL_SECONDS
    kit.store.runs.keep(case_id for case_id, (_, began) in kit.held.copy().items() if began > young)
    kit.store.runs.revive(BEATS)  # Here and not in the scheduler, so that no lease depends on there being one.
    if not stopping.is_set():
        roster.report_in(kit.store.redis, kit.agent_id, kit.settings.worker.slots)
        kit.store.backlog.admit()


def _abandon(kit: Kit) -> None:
    for case_id, (fence, _) in kit.held.copy().items():
        with suppress(StopWorkingError):
            kit.store.runs.abandon(case_id, fence)
