"""Receives the fleet's alerts on loopback, as an operator's webhook would."""

import json
from dataclasses import dataclass
from typing import Self

from practice.api.faults import RawResponse
from practice.server import PracticeServer


@dataclass(frozen=True)
class Alert:
    title: str
    message: str


class Inbox:
    def __init__(self) -> None:
        self.alerts: list[Alert] = []
        self._server = PracticeServer(self._respond)
        self.url = f"json://127.0.0.1:{self._server.server_port}/"
        """For `alert.urls`."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._server.stop()

    def _respond(self, method: str, target: str, authorization: str | None, body: bytes) -> RawResponse:
        notice = json.loads(body)
        self.alerts.append(Alert(notice["title"], notice["message"]))
        return RawResponse(200, b"")
