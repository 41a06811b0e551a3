"""The scripted model's HTTP server."""

import json
import threading
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from practice.model.replies import PromptCache, reply_to
from practice.model.rules import Account, refusal
from practice.model.script import Answer, Request, Script, say

KEY = "practice-key"
TOKEN_PATH = "/token"
"""Where a made-up Google service account gets its access token."""


class ScriptedModel:
    """Gives the answers of `script` in order, and then `default` for ever.

    A request that the real API would refuse is refused, and uses up no answer.
    """

    def __init__(
        self, *script: Script, default: Script | None = None, port: int = 0, account: Account | None = None
    ) -> None:
        self.script = deque(script)
        self.default = default or say("ok")
        self.requests: list[Request] = []
        self.stopping = threading.Event()
        self.account = account or Account()
        self._cache = PromptCache()
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", port), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.02,), name="scripted-model", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stopping.set()
        self._server.shutdown()
        self._server.server_close()

    def environment(self, provider: str = "anthropic") -> dict[str, str]:
        url = self.url if provider == "anthropic" else f"{self.url}/v1"
        return {f"{provider.upper()}_API_KEY": KEY, f"{provider.upper()}_BASE_URL": url}

    def answer(self, request: Request) -> tuple[Answer, bytes]:
        with self._lock:
            self.requests.append(request)
            step = refusal(request, self.account) or (self.script.popleft() if self.script else self.default)
            number = len(self.requests)
        answer = step(request) if callable(step) else step
        if answer.body is not None:
            return answer, answer.body
        return answer, json.dumps(reply_to(request, answer, number, self._cache)).encode()


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024
    model: ScriptedModel


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def handle(self) -> None:
        with suppress(ConnectionError):  # A client that gives up is the point of several scripts.
            super().handle()

    def do_POST(self) -> None:
        model = self.server.model
        sent = self.rfile.read(int(self.headers["Content-Length"]))
        headers = {name.lower(): value for name, value in self.headers.items()}
        if self.path == TOKEN_PATH:
            answer, reply = Answer(), json.dumps({"access_token": KEY, "expires_in": 3600}).encode()
        else:
            answer, reply = model.answer(Request(self.path, headers, json.loads(sent)))
        if model.stopping.wait(answer.delay):
            self.close_connection = True
            return
        self.send_response(answer.status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(reply), **answer.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        while answer.trickle and reply and not model.stopping.wait(0.05):
            self.wfile.write(reply[:1])
            reply = reply[1:]
        self.wfile.write(reply)

    def log_message(self, format: str, *args: Any) -> None:
        pass
