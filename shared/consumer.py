"""What the scheduler's and the workers' processes have in common: a Celery consumer, probes, and a bounded exit."""

import gc
import os
import socket
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import structlog
from celery import Celery, signals
from celery.exceptions import SecurityWarning

from shared.runtime.alerts import Alerts
from shared.runtime.shutdown import stopping
from shared.runtime.telemetry import serve_metrics
from shared.settings import Settings, variable
from shared.store.connection import Redis, StoreError
from shared.store.health import RedisWatch, takes_writes

log = structlog.get_logger()
DRAIN_SECONDS = 15
PATIENCE_SECONDS = {"scheduler": 10, "worker": 60}
"""Before an alert about Redis. Workers are many and each sends its own, so they speak only of a long outage."""
SHADOW_NOTICE = (
    "Shadow mode: cases are read and judged, but nothing is written and nothing is repaired."
    f" To go live, set {variable('shadow')}=false."
)


@contextmanager
def ignoring_redis_errors() -> Iterator[None]:
    """Log a Redis error and go on. What was cut short is overdue or was never begun, so it comes round again."""
    structlog.contextvars.clear_contextvars()
    try:
        yield
    except StoreError as error:
        log.warning("redis_unavailable", error=f"{type(error).__name__}: {str(error)[:200]}")


def node_name(role: str) -> str:
    """This process, as Celery and Flower name it."""
    return f"{role}-{os.getpid()}@{socket.gethostname()}"


def consume(
    app: Celery,
    settings: Settings,
    redis: Redis,
    *,
    role: str,
    queues: Sequence[str],
    threads: int,
    every_two_seconds: Callable[[], None] = lambda: None,
    alive: Callable[[], bool] = lambda: True,
    before_forced_exit: Callable[[], None] = lambda: None,
) -> None:
    """Serve `queues` until SIGTERM. Tasks then hand their work on, and whatever cannot is cut off in time."""
    ready, last_round = threading.Event(), time.monotonic()

    def do_upkeep() -> None:
        nonlocal last_round
        while True:
            with ignoring_redis_errors():
                if ready.is_set():
                    every_two_seconds()
            last_round = time.monotonic()
            time.sleep(2 if ready.is_set() else 0.05)

    def watch_redis() -> None:
        # Not in `do_upkeep`: Celery is never ready if Redis is down from the start.
        redis_watch = RedisWatch(redis, Alerts(settings), PATIENCE_SECONDS[role])
        while not stopping.wait(2):
            redis_watch.check()

    def force_exit() -> None:
        stopping.wait()
        time.sleep(DRAIN_SECONDS)
        with ignoring_redis_errors():
            before_forced_exit()
        os._exit(0)

    signals.setup_logging.connect(lambda **_: None, weak=False)  # Or Celery would replace the JSON logs.
    signals.worker_ready.connect(lambda **_: ready.set(), weak=False)
    signals.worker_shutting_down.connect(lambda **_: stopping.set(), weak=False)
    serve_metrics(
        settings,
        ready=lambda: ready.is_set() and not stopping.is_set() and takes_writes(redis),
        alive=lambda: alive() and time.monotonic() - last_round < 120,
    )
    for helper in (do_upkeep, watch_redis, force_exit):
        threading.Thread(target=helper, daemon=True).start()
    if settings.shadow:
        log.warning("shadow_mode", message=SHADOW_NOTICE)
    # Celery's warning about root concerns pickled messages, and only JSON is accepted.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    gc.freeze()  # What is loaded by now lives as long as the process, and need not be scanned again.
    app.Worker(
        hostname=node_name(role),
        pool_cls="threads",
        concurrency=threads,
        queues=list(queues),
        without_mingle=True,
        without_gossip=True,
        quiet=True,
        redirect_stdouts=False,
    ).start()
