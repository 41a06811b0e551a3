"""The Celery app. A message only points at a run, so losing or repeating one is harmless. No result is kept."""

import contextlib
import os
import time
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

import structlog
from celery import Celery
from celery.schedules import schedule
from celery.worker.consumer import Consumer
from celery.worker.request import Request

from shared.settings import Settings
from shared.store.address import Address, address
from shared.store.cases.runs import Send, TaskMessage

log = structlog.get_logger()
STAGES, HEARTBEATS, SCHEDULER = "kleefleet.stages", "kleefleet.heartbeats", "kleefleet.scheduler"
LONGEST_COUNTDOWN = 20
OVERRIDES = ("CELERY_BROKER_URL", "CELERY_BROKER_READ_URL", "CELERY_BROKER_WRITE_URL", "CELERY_RESULT_BACKEND")
"""Celery prefers these variables to its settings, and another program's would part the broker from the store."""


class SurvivingConsumer(Consumer):
    """Celery 5.7 exits if Redis goes while it holds a message: it restores it through the dead connection."""

    def on_connection_error_after_connected(self, exc: Exception) -> None:
        with contextlib.suppress(AttributeError):
            self.task_consumer.channel.do_restore = False  # type: ignore[attr-defined]
        super().on_connection_error_after_connected(exc)


class SurvivingRequest(Request):
    """An ack on a channel that was torn down raises AttributeError, which would end the worker too."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        kwargs["connection_errors"] = (*(kwargs.get("connection_errors") or ()), AttributeError)
        super().__init__(*args, **kwargs)


def _url(found: Address) -> str:
    """The store's address as Celery writes it. With Sentinels it has one URL for each, with the primary's login."""
    parts, database = urlsplit(found.url), found.options.get("db", 0)
    if not found.sentinels:
        return f"{parts.scheme}://{parts.netloc}/{database}"
    login = "".join(parts.netloc.rpartition("@")[:2]).replace(";", "%3B")
    places = (f"[{host}]:{port}" if ":" in host else f"{host}:{port}" for host, port in found.sentinels.addresses)
    return ";".join(f"sentinel://{login}{place}/{database}" for place in places)


def _sentinel_options(found: Address) -> dict[str, Any]:
    if not found.sentinels:
        return {}
    return {"master_name": found.sentinels.primary, "sentinel_kwargs": found.sentinels.options}


def every(seconds: float) -> schedule:
    """A schedule for beat, whose own goes by the host's clock and stands still for as long as that steps back."""
    lead = time.time() - time.monotonic()
    return schedule(seconds, nowfun=lambda: datetime.fromtimestamp(time.monotonic() + lead, UTC))


def make_app(settings: Settings) -> Celery:
    for name in OVERRIDES:
        os.environ.pop(name, None)
    found = address(settings)
    app = Celery("kleefleet", broker=_url(found), fixups=[])
    app.Task.Request = "shared.store.broker:SurvivingRequest"
    app.conf.update(
        accept_content=["json"],
        task_default_queue=STAGES,
        task_acks_late=True,
        task_ignore_result=True,
        task_publish_retry_policy={"max_retries": 1},
        worker_consumer="shared.store.broker:SurvivingConsumer",
        worker_prefetch_multiplier=1,
        worker_enable_prefetch_count_reduction=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_disable_rate_limits=True,
        worker_send_task_events=True,
        broker_use_ssl=found.tls,  # Celery alone would check no certificate.
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        # A full Redis answers with an error that Celery would otherwise take as fatal.
        broker_channel_error_retry=True,
        broker_transport_options={
            # The sweep sends a lost message again, so the broker need not keep a copy of each until it is acknowledged.
            "ack_emulation": False,
            "socket_timeout": 10,
            "socket_connect_timeout": 5,
            "socket_keepalive": True,
            "health_check_interval": 10,
            **_sentinel_options(found),
        },
    )
    return app


def sender(app: Celery) -> Send:
    def send(message: TaskMessage) -> None:
        try:
            app.send_task(
                message.task,
                args=(message.case_id, message.fence),
                argsrepr=message.number,  # What Flower shows.
                queue=HEARTBEATS if message.task == "heartbeat" else STAGES,
                countdown=message.countdown or None,
                ignore_result=True,
            )
        except Exception as error:
            # A torn-down channel raises all sorts. The run has a deadline, and the sweep sends the message again.
            log.warning("hint_lost", task=message.task, error=type(error).__name__)

    return send
