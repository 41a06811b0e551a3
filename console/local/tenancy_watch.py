"""Keeping a scheduler or a worker off a Redis database that is another desk's."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import structlog

from shared.settings import Settings
from shared.store import connection, tenancy
from shared.store.connection import StoreError
from shared.store.tenancy import ForeignDatabaseError

log = structlog.get_logger()
EVERY_SECONDS = 1


@contextmanager
def own_database(settings: Settings) -> Iterator[None]:
    """Refuse another desk's database now, or stop the process as soon as it turns out to be one.

    Processes start in any order, so Redis may not answer yet, and it may be emptied or replaced later.
    """
    redis = connection.connect(settings)
    with suppress(StoreError):
        tenancy.occupy(settings, redis)
    refusals: list[ForeignDatabaseError] = []
    ended = threading.Event()

    def watch() -> None:
        while not ended.wait(EVERY_SECONDS):
            try:
                tenancy.occupy(settings, redis)
            except StoreError:
                continue
            except ForeignDatabaseError as error:
                log.error("foreign_database", error=str(error))  # A forced exit would not show the reason.
                refusals.append(error)
                os.kill(os.getpid(), signal.SIGTERM)
                return

    # Until Celery handles the signal, it would end the process before the reason is shown.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    threading.Thread(target=watch, name="tenancy", daemon=True).start()
    try:
        yield
    finally:
        ended.set()
        if refusals:
            raise refusals[0]
