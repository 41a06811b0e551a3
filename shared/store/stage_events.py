"""What Flower shows of each stage: Celery's task events, sent in batches. One message for each would cost the most."""

import threading
import time
import uuid
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import structlog
from celery import Celery
from celery.events import get_exchange

from shared.store.cases.runs import TaskMessage

log = structlog.get_logger()
MOST_UNSENT = 10_000


class StageEvents:
    def __init__(self, app: Celery, node: str) -> None:
        self._app = app
        self._node = node
        self._unsent: deque[dict[str, Any]] = deque(maxlen=MOST_UNSENT)
        self._taking = threading.Lock()

    @contextmanager
    def shown(self, message: TaskMessage) -> Iterator[None]:
        """Show what is done meanwhile as one task, with the stage as its name and the case's number as its argument."""
        task, began = str(uuid.uuid4()), time.monotonic()
        self._add("task-received", task, name=message.task, args=message.number, kwargs="{}")
        self._add("task-started", task)
        try:
            yield
        except Exception as error:
            self._add("task-failed", task, exception=type(error).__name__)
            raise
        self._add("task-succeeded", task, runtime=time.monotonic() - began)

    def publish(self) -> None:
        """Send what has gathered. Nothing depends on it, so what cannot be sent is dropped."""
        with self._taking:
            events = [self._unsent.popleft() for _ in range(len(self._unsent))]
        if not events:
            return
        try:
            with self._app.producer_or_acquire() as producer:
                exchange = get_exchange(producer.connection)
                producer.publish(events, "task.multi", exchange=exchange, declare=[exchange], serializer="json")
        except Exception as error:  # A torn-down channel raises all sorts.
            log.debug("events_lost", error=type(error).__name__)

    def _add(self, kind: str, task: str, **fields: object) -> None:
        self._unsent.append({"type": kind, "uuid": task, "hostname": self._node, "timestamp": time.time(), **fields})
