"""JSON logs, and the in-process server for /metrics, /livez and /readyz."""

import logging
import sys
import threading
from collections.abc import Callable
from http.server import ThreadingHTTPServer
from typing import Any

import structlog
from prometheus_client import MetricsHandler

from shared.errors import FixSetupError
from shared.settings import Settings
from shared.toml_file import host_and_port

log = structlog.get_logger()

# At lower levels these print URLs, request bodies or a line for every task.
TALKATIVE = ("amqp", "anthropic", "apprise", "celery", "httpcore", "httpcore2", "httpx", "httpx2", "kombu", "openai")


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
    structlog.configure(
        processors=[*steps, render],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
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
    """`alive` must not depend on Redis: restarting a pod does not cure an outage elsewhere."""
    probes = {"/livez": alive, "/readyz": ready}

    class Handler(MetricsHandler):
        def do_GET(self) -> None:
            if self.path not in probes:
                return super().do_GET()
            self.send_response(200 if probes[self.path]() else 503)
            self.send_header("Content-Length", "0")
            return self.end_headers()

    host, port = host_and_port(settings.metrics.listen)
    try:
        server = ThreadingHTTPServer((host, port), Handler)
    except OSError as error:
        raise FixSetupError(f"metrics.listen: cannot listen on {host}:{port}: {error.strerror}") from None
    threading.Thread(target=server.serve_forever, name="metrics", daemon=True).start()
    log.info("metrics_listening", url=f"http://{host}:{server.server_port}/metrics")
