"""The practice services behind one small HTTP interface, which the sample project's tools call.

GET /status/SERVICE?target=X tries a service, POST /repair/SERVICE?target=X repairs it, GET /log/SERVICE reads its log.
"""

import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self
from urllib.parse import parse_qsl, urlsplit

from practice.api.faults import RawResponse
from practice.server import PracticeServer
from practice.services import Accounts, Disk, Intranet, Printers, Service

HEALTHY = ("activa", "habilitada", "con espacio")
"""How the status of a service that works begins."""


@dataclass(frozen=True, slots=True)
class Visit:
    """A repair as it started, or a probe by what it saw."""

    at: float
    service: str
    target: str
    kind: Literal["repair", "healthy", "faulty"]


class Site:
    def __init__(self, folder: Path, listen: str = "127.0.0.1:0", clock: Callable[[], float] = time.time) -> None:
        self._clock = clock
        self.printers, self.intranet, self.accounts = Printers(), Intranet(), Accounts()
        self.disk = Disk(folder / "compartida")
        self.services: dict[str, Service] = {
            "impresion": self.printers,
            "intranet": self.intranet,
            "cuentas": self.accounts,
            "carpeta": self.disk,
        }
        self.repairs: Counter[tuple[str, str]] = Counter()
        """How often each service and target was really repaired."""
        self.visits: list[Visit] = []
        self.before_probe: dict[str, Callable[[], object]] = {}
        """By target, what happens once, as its next probe arrives. It may block that one probe."""
        self.repair_seconds = 0.0
        """How long a repair's answer takes, after its effect."""
        self._lock = threading.Lock()
        self._server = PracticeServer(self._respond, listen)
        self.url = self._server.url

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._server.stop()
        with self._lock:
            for service in self.services.values():
                service.close()

    def _respond(self, method: str, address: str, authorization: str | None, body: bytes) -> RawResponse:
        url = urlsplit(address)
        action, _, name = url.path.strip("/").partition("/")
        service, target = self.services.get(name), dict(parse_qsl(url.query)).get("target", "")
        if not service or (method, action) not in (("GET", "status"), ("GET", "log"), ("POST", "repair")):
            return RawResponse(404, b"no existe")
        if action == "status" and (act := self.before_probe.pop(target, None)):
            act()
        with self._lock:
            if action == "repair":
                self.repairs[name, target] += 1
                self.visits.append(Visit(self._clock(), name, target, "repair"))
                service.log(text := service.repair(target))
            elif action == "status":
                text = service.status(target)
                self.visits.append(
                    Visit(self._clock(), name, target, "healthy" if text.startswith(HEALTHY) else "faulty")
                )
            else:
                text = "\n".join(service.lines) or "sin novedades"
        if action == "repair":
            time.sleep(self.repair_seconds)
        return RawResponse(200, text.encode(), {"Content-Type": "text/plain; charset=utf-8"})
