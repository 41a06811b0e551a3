"""Serving the console."""

import signal
import socket
import threading
import time
from contextlib import suppress

import structlog
import uvicorn
from redis import RedisError

from console.fleet import Fleet
from console.web import pulse
from console.web.app import make_app
from shared.errors import FixSetupError
from shared.settings import Settings
from shared.telemetry import configure_logs, serve_metrics
from shared.toml_file import host_and_port

log = structlog.get_logger()
MOST_CONNECTIONS = 500


def serve(settings: Settings) -> None:
    configure_logs(settings, "console")
    fleet = Fleet(settings)
    config = uvicorn.Config(
        make_app(fleet),
        ws="none",
        log_config=None,
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        limit_concurrency=MOST_CONNECTIONS,
        timeout_graceful_shutdown=5,
    )
    server, listener = uvicorn.Server(config), _listen(settings.console.listen)
    # Ready even without Redis: its pages then say what is wrong, which a missing endpoint would not.
    serve_metrics(settings, ready=lambda: server.started and not server.should_exit)
    threading.Thread(target=_keep_sampling, args=[fleet], name="pulse", daemon=True).start()
    log.info(
        "console_listening", url=f"http://{settings.console.listen.rpartition(':')[0]}:{listener.getsockname()[1]}"
    )
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(
            number, server.handle_exit
        )  # uvicorn raises it again once it has stopped, and that is no failure.
    server.run([listener])


def _listen(listen: str) -> socket.socket:
    host, port = host_and_port(listen)
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise FixSetupError(f"console.listen: cannot listen on {listen}: {error.strerror}") from None


def _keep_sampling(fleet: Fleet) -> None:
    while True:
        with suppress(RedisError):
            pulse.take_sample(fleet)
        time.sleep(pulse.EVERY_SECONDS)
