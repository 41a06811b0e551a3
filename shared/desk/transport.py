"""One HTTP exchange with the desk. This is the only place that sees the token or an httpx error."""

import hashlib
import json
import re
import time
from contextlib import ExitStack, suppress
from itertools import islice
from typing import Any, NamedTuple

import httpx

from shared import network
from shared.desk import large_answers
from shared.desk.downloads import DOWNLOAD, DOWNLOAD_LIMIT, bare_file
from shared.desk.error_text import error_text
from shared.errors import FleetError, SetupError
from shared.network.caller import Caller
from shared.network.keep_alive import KeepAliveTransport
from shared.runtime.metrics import DESK_REQUESTS, DESK_SECONDS
from shared.runtime.retry_after import retry_after
from shared.settings import DeskSettings, missing
from shared.settings.secrets import without_scheme
from shared.toml_file import read_text

ANSWER_LIMIT = 64 * 2**20
CASE_PARTS = ("case", "comments", "history", "attachments")
NO_ANSWER = "NO_ANSWER"
MOST_IDLE, IDLE_SECONDS = 16, 4
# One compressed chunk can grow a thousandfold before its size can be checked.
HEADERS = {"Accept": "application/json", "Accept-Encoding": "identity"}
# What a web server or proxy may say before the request reaches the desk's own code.
BARE_CODES = {401: "UNAUTHORIZED", 413: "PAYLOAD_TOO_LARGE", 429: "RATE_LIMITED"}


class Response(NamedTuple):
    """What came back from the desk, or why nothing did."""

    status: int
    code: str
    """`OK`, the envelope's error code, or NO_ANSWER when no envelope came back."""
    data: Any = None
    """The envelope's `data`, or its error's `details`."""
    retry_after: float | None = None
    cause: str = ""
    said: str = ""
    """An error's own words, fit to log and to show."""

    @property
    def is_failure(self) -> bool:
        """The desk or the way to it failed, so the same request may succeed if it is sent again."""
        return self.code == NO_ANSWER or self.status >= 500


class Transport:
    def __init__(self, settings: DeskSettings, *, read_only: bool, transport: httpx.BaseTransport | None) -> None:
        if not settings.url:
            raise missing("desk.url", "the fleet needs the desk's address")
        self._url = settings.url
        self._settings = settings
        self._read_only = read_only
        self._token = ""
        self.token()
        self._timeout = httpx.Timeout(settings.timeout_seconds, connect=min(5, settings.timeout_seconds))
        self._http = Caller(transport or _transport_to(self._url))

    def token(self) -> str:
        """The desk's token. It is read each time, so that a rotated file needs no restart."""
        try:
            self._token = self._stored_token()
        except SetupError:
            if not self._token:
                raise  # Later on, the file is only missing or empty while it is being replaced.
        return self._token

    def _stored_token(self) -> str:
        file, literal = self._settings.token_file, self._settings.token
        if file:
            token = without_scheme(read_text(file))
        elif literal:
            token = without_scheme(literal.get_secret_value())
        else:
            raise missing("desk.token", "the fleet needs the credential's token (or desk.token_file)")
        if not re.fullmatch(r"[!-~]+", token):
            raise SetupError(f"{file or 'desk.token'}: must hold the token alone, with no spaces or accents")
        return token

    def exchange(self, token: str, operation: str, query: dict[str, Any], body: dict[str, Any] | None) -> Response:
        """Make one request: a POST if there is a body, or else a GET. A network error is returned as NO_ANSWER."""
        if body is not None and self._read_only:
            raise FleetError(f"shadow mode refuses to send `{operation}`")
        with DESK_SECONDS.time():
            try:
                response = self._exchange(token, {"c": "agentapi", "a": operation, **query}, body)
            except httpx.HTTPError as error:
                response = Response(0, NO_ANSWER, cause=f"{type(error).__name__}: {error}")
        DESK_REQUESTS.labels(operation, str(response.status)).inc()
        return response

    def _exchange(self, token: str, query: dict[str, Any], body: dict[str, Any] | None) -> Response:
        # httpx times each read, so a trickle would never end by itself.
        deadline = time.monotonic() + self._settings.timeout_seconds
        method = "GET" if body is None else "POST"
        headers = HEADERS | {"Authorization": f"Bearer {token}"}
        with (
            ExitStack() as turn,
            self._http.stream(method, self._url, self._timeout, params=query, json=body, headers=headers) as raw,
        ):
            try:
                is_download = query["a"] == DOWNLOAD
                received = self._read(raw, deadline, turn, DOWNLOAD_LIMIT if is_download else ANSWER_LIMIT)
                if is_download and (file := bare_file(raw, received)):
                    return Response(raw.status_code, "OK", file)
                return _response(raw, _parsed(received, token, query["a"]))
            except large_answers.TooLargeError:
                return Response(raw.status_code, "ANSWER_TOO_LARGE")

    def _read(self, raw: httpx.Response, deadline: float, turn: ExitStack, limit: int) -> bytearray:
        """Read the body. A big one first waits for its turn, which `turn` holds until the body has been parsed."""
        received = bytearray()
        for chunk in raw.iter_bytes():
            if len(received) <= large_answers.BIG_BYTES < len(received) + len(chunk):
                deadline += turn.enter_context(large_answers.turn_to_read(self._settings.timeout_seconds))
            received += chunk
            if len(received) > limit:
                raise large_answers.TooLargeError
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout("the answer took too long")
        return received


def _parsed(received: bytearray, token: str, operation: str) -> dict[str, Any] | None:
    if len(received) <= large_answers.SMALL_BYTES or operation == DOWNLOAD:  # Slimming would cut the file.
        return _envelope(received.decode(errors="replace").replace(token, "[token]"))
    with large_answers.turn_to_parse():
        envelope = _envelope(large_answers.slimmed(received).decode(errors="replace").replace(token, "[token]"))
        if operation in CASE_PARTS:  # A listing is never pruned: each of its rows is a case.
            large_answers.prune(envelope)
        return envelope


def _transport_to(url: str) -> httpx.BaseTransport:
    options = network.http_options(url)
    if not options["proxy"]:
        return KeepAliveTransport(options["verify"], most_idle=MOST_IDLE, idle_seconds=IDLE_SECONDS)
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=MOST_IDLE, keepalive_expiry=IDLE_SECONDS)
    return _ProxiedTransport(limits=limits, **options)


class _ProxiedTransport(httpx.HTTPTransport):
    def handle_request(self, request: httpx.Request) -> httpx.Response:
        request.extensions["trace"] = _send_whole
        return super().handle_request(request)


def _send_whole(event: str, info: dict[str, Any]) -> None:
    """Make httpx send a request in one write.

    It writes the head and the body apart. Killed between the two, it would leave the desk a write with no body.
    """
    if not event.endswith(("connect_tcp.complete", "start_tls.complete")):
        return
    stream, held = info["return_value"], bytearray()
    write, read = stream.write, stream.read

    def flush_and_read(max_bytes: int, timeout: float | None = None) -> Any:
        if held:
            request = bytes(held)
            held.clear()
            write(request, timeout)
        return read(max_bytes, timeout)

    stream.write, stream.read = lambda buffer, timeout=None: held.extend(buffer), flush_and_read


def fingerprint(token: str) -> str:
    """A short digest that tells tokens apart, and is safe to store."""
    return hashlib.sha256(token.encode()).hexdigest()[:12]


def _envelope(text: str) -> dict[str, Any] | None:
    """Find the JSON envelope in a body. PHP may print notices before and after it."""
    for start in islice(re.finditer(r'\{\s*"(success|request_id|data|error|replayed)"', text), 5):
        with suppress(ValueError, RecursionError):
            found, _ = json.JSONDecoder(strict=False).raw_decode(text, start.start())
            if "success" in found and ("data" in found or "error" in found):
                return dict(found)
    return None


def _response(response: httpx.Response, envelope: dict[str, Any] | None) -> Response:
    status, wait = response.status_code, retry_after(response.headers)
    if envelope is None:
        return Response(status, BARE_CODES.get(status, NO_ANSWER), None, wait, f"HTTP {status} without the envelope")
    if envelope["success"] in (True, "1", "true"):
        return Response(status, "OK", envelope.get("data"))
    error = envelope["error"] if isinstance(envelope.get("error"), dict) else {}
    code = re.sub(r"\W", "", str(error.get("code") or BARE_CODES.get(status, status)))[:60]
    said = error_text(envelope)
    return Response(status, code, error.get("details"), wait, f"HTTP {status} {code}: {said}".removesuffix(": "), said)
