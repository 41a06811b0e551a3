"""Flower, read-only and behind a login. Tasks carry ids alone, so it has no case text to show."""

import asyncio
import hmac
import logging
import os
import signal
from base64 import b64encode
from typing import Any

import structlog
from flower.app import Flower
from flower.options import options
from flower.urls import settings as web_settings
from tornado.httputil import HTTPServerRequest
from tornado.web import RequestHandler

from console.local.plan import FLOWER_USER
from shared.errors import SetupError
from shared.runtime.telemetry import serve_metrics
from shared.settings import Settings, missing
from shared.settings.secrets import bearer_token
from shared.store import broker, connection
from shared.store.health import answers
from shared.toml_file import host_and_port

log = structlog.get_logger()
FORGET_WORKERS_SECONDS = 300


class Challenge(RequestHandler):
    def check_xsrf_cookie(self) -> None:
        """Nothing is done here, whatever the method."""

    def prepare(self) -> None:
        self.set_status(401)
        self.set_header("WWW-Authenticate", 'Basic realm="kleefleet"')
        self.finish(f"Log in as {FLOWER_USER}, with flower.password or else the operator token.\n")


class LockedFlower(Flower):  # type: ignore[misc]
    """Flower with every path behind a login. Its own leaves /metrics open, and fails on a name that is not ASCII."""

    def find_handler(self, request: HTTPServerRequest, **kwargs: Any) -> Any:
        expected = b"Basic " + b64encode(self.options.basic_auth[0].encode())
        if not hmac.compare_digest(request.headers.get("Authorization", "").encode(), expected):
            return self.get_handler_delegate(request, Challenge)
        return super().find_handler(request, **kwargs)


def password(settings: Settings) -> str:
    if settings.flower.password:
        return bearer_token(settings.flower.password, "flower.password")
    if settings.operator.token:
        return bearer_token(settings.operator.token, "operator.token")
    raise missing("flower.password", "Flower needs a login (the operator token serves too)")


def serve(settings: Settings) -> None:
    options.basic_auth = [f"{FLOWER_USER}:{password(settings)}"]
    host, options.port = host_and_port(settings.flower.listen)
    options.address = "" if host == "::" else host  # To Tornado, `::` would leave IPv4 out.
    options.read_only = True
    options.enable_events = False  # Workers always send them, and this would be a broadcast every five seconds.
    options.max_tasks = settings.flower.max_tasks
    options.purge_offline_workers = FORGET_WORKERS_SECONDS
    options.tasks_columns = "name,args,state,received,runtime,worker"
    logging.getLogger("tornado.access").setLevel(logging.ERROR)
    # Flower warns of every inspection that finds no worker, and the fleet may start in any order.
    logging.getLogger("flower.inspector").setLevel(logging.ERROR)

    asyncio.set_event_loop(asyncio.new_event_loop())
    flower = LockedFlower(capp=broker.make_app(settings), options=options, **web_settings)
    try:
        port = flower.start_http_server()
    except OSError as error:
        raise SetupError(f"flower.listen: cannot listen on {settings.flower.listen}: {error.strerror}") from None
    redis = connection.connect(settings)
    serve_metrics(settings, ready=lambda: answers(redis))
    log.info("flower_listening", url=f"http://{settings.flower.listen.rpartition(':')[0]}:{port}", user=FLOWER_USER)
    for number in (signal.SIGTERM, signal.SIGINT):
        # It keeps nothing, and an orderly exit would wait for any thread that is stuck on a silent Redis.
        signal.signal(number, lambda *_: os._exit(0))
    flower.start()
