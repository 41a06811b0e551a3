"""JSON logs, and the in-process server for /metrics, /livez and /readyz."""

import logging
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import structlog

from shared.runtime.listener import open_listener
from shared.settings import Settings

log = structlog.get_logger()

# At lower levels these print URLs, request bodies or a line for every task.
TALKATIVE = ("amqp", "anthropic", "apprise", "celery", "httpcore", "httpcore2", "httpx", "httpx2", "kombu", "openai")
MOST_CONNECTIONS = 128


class LossyLogger(structlog.WriteLogger):
    """Drops a line that cannot be written, so that a full disk does not stop the work or the alert that reports it."""

    def msg(self, message: str) -> None:
        with suppress(OSError):
            super().msg(message)

    log = debug = info = warn = warning = fatal = failure = err = error = critical = exception = msg


def configure_logs(settings: Settings, process: str) -> None:
    """One JSON object a line on stderr, from the fleet and its libraries alike."""

    def name_process(_logger: Any, _method: str, event: structlog.typing.EventDict) -> structlog.typing.EventDict:
        event["process"] = process
        return event

    steps: list[structlog.typing.Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        name_process,
        structlog.processors.format_exc_info,
    ]
    render = structlog.processors.JSONRenderer(ensure_ascii=False)
    level = logging.getLevelNamesMapping()[settings.log.level.upper()]
    writer = LossyLogger(sys.stderr)
    structlog.configure(
        processors=[*steps, render],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_names: writer,
    )
    handler = logging.StreamHandler()
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(processor=render, foreign_pre_chain=steps))
    logging.basicConfig(handlers=[handler], level=level, force=True)
    logging.captureWarnings(True)
    for name in TALKATIVE:
        logging.getLogger(name).setLevel(max(level, logging.WARNING))


def serve_metrics(
    settings: Settings, ready: Callable[[], bool] = lambda: True, alive: Callable[[], bool] = lambda: True
) -> None:
    """Serve /metrics, /livez and /readyz from a daemon thread.

    `alive` must not depend on Redis: restarting a pod does not end an outage elsewhere.
    """
    # Commands that only set up logs should not pay for importing a server.
    import uvicorn
    from prometheus_client import REGISTRY
    from prometheus_client.exposition import choose_encoder
    from starlette.requests import Request
    from starlette.responses import Response
    from starlette.routing import Route, Router

    from shared.runtime.connections import server_config

    probes = {"/livez": alive, "/readyz": ready}

    def answer(request: Request) -> Response:
        """Starlette runs this in a thread, so a probe that waits for Redis holds up no other."""
        if probe := probes.get(request.url.path):
            return Response(status_code=200 if probe() else 503)
        encode, content_type = choose_encoder(request.headers.get("accept", ""))
        return Response(encode(REGISTRY), headers={"Content-Type": content_type})

    config = server_config(Router([Route("/{path:path}", answer)]), MOST_CONNECTIONS)
    listener, url = open_listener(settings.metrics.listen, "metrics.listen")
    threading.Thread(target=uvicorn.Server(config).run, args=[[listener]], name="metrics", daemon=True).start()
    log.info("metrics_listening", url=f"{url}/metrics")
