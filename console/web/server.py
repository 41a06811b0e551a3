"""Serving the console."""

import signal
import threading
import time
from contextlib import suppress
from functools import partial

import structlog
import uvicorn

from console.operations.client import Fleet
from console.people.people import People
from console.web.app import make_app
from console.web.links.app import LinkPages, wake_case
from shared.errors import FleetError
from shared.runtime.connections import server_config
from shared.runtime.listener import open_listener
from shared.runtime.telemetry import configure_logs, serve_metrics
from shared.settings import Settings
from shared.store.connection import StoreError
from shared.store.fleet import samples
from shared.store.fleet.rate_limit import Bucket

log = structlog.get_logger()
MOST_CONNECTIONS = 500
PEOPLE_SECONDS = 5


def serve(settings: Settings) -> None:
    configure_logs(settings, "console")
    fleet = Fleet(settings)
    links_only = settings.console.links_only
    config = server_config(
        LinkPages(settings, partial(wake_case, fleet), None if links_only else make_app(fleet)),
        MOST_CONNECTIONS,
        timeout_graceful_shutdown=5,
    )
    server = uvicorn.Server(config)
    listener, url = open_listener(settings.console.listen, "console.listen")
    # Ready even without Redis: its pages then say what is wrong, which a missing endpoint would not.
    serve_metrics(settings, ready=lambda: server.started and not server.should_exit)
    if not links_only:
        threading.Thread(target=_keep_sampling, args=[fleet], name="samples", daemon=True).start()
        threading.Thread(target=_keep_people, args=[People(settings)], name="people", daemon=True).start()
    log.info("console_listening", url=url)
    # uvicorn raises the signal again once it has stopped, and that is no failure.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, server.handle_exit)
    server.run([listener])


def _keep_sampling(fleet: Fleet) -> None:
    while True:
        with suppress(StoreError):
            _take_sample(fleet)
        time.sleep(samples.EVERY_SECONDS)


def _keep_people(people: People) -> None:
    while True:
        with suppress(StoreError, FleetError):  # The pages say what is down.
            people.refresh_copy()
            people.hand_over_unsigned()
        time.sleep(PEOPLE_SECONDS)


def _take_sample(fleet: Fleet) -> None:
    """Add a point to the backlog and request charts, unless another console has just done so."""
    redis, store = fleet.redis, fleet.store
    if samples.take_turn(redis):
        cases = len(store.backlog) + store.backlog.runs_in_flight()
        samples.add(redis, samples.Sample(store.clock(), cases, Bucket(redis).spending().used))
