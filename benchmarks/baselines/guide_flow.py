"""The baseline: section 12 of the desk's guide, step by step, with no error and no wasted request.

It reads the case again before a change of state, as section 8 asks of a client whose own writes raise the version.
That makes 12 requests for a repair, 10 for a question and 8 for a hand-over: one fewer each with no opening note.
"""

import time
import uuid
from collections.abc import Callable
from typing import Any

import httpx


class GuideFlow:
    def __init__(self, url: str, token: str, *, per_minute: int | None = None, opening_note: bool = True) -> None:
        self.url, self.opening_note = url, opening_note
        self.client = httpx.Client(headers={"Authorization": f"Bearer {token}"}, trust_env=False, timeout=60)
        self.gap = 60 / per_minute if per_minute else 0
        self._turn = time.monotonic()

    def call(self, op: str, case: int | None = None, body: dict[str, Any] | None = None, **query: Any) -> Any:
        # A fixed timetable: a late request does not delay the ones after it.
        self._turn += self.gap
        time.sleep(max(self._turn - time.monotonic(), 0))
        params = {"c": "agentapi", "a": op, **({"Id": case} if case else {}), **query}
        sent = None if body is None else {"agent_id": "guide-flow", "request_id": str(uuid.uuid4()), **body}
        response = self.client.request("GET" if body is None else "POST", self.url, params=params, json=sent)
        return response.raise_for_status().json()["data"]

    def open(self, case: int) -> Any:
        self.call("claim", case, {})
        detail, *_ = [self.call(op, case) for op in ("case", "comments", "history", "attachments")]
        if self.opening_note:
            self._note(case, "Inicio de análisis.")
        return detail

    def finish(self, case: int, kind: str) -> None:
        if kind != "question":
            self.call("diagnosis", case, {"summary": "Caso revisado", "diagnosis": "Revisado por el agente."})
        if kind == "referral":
            self.call("escalate", case, {"reason": "Requiere a una persona.", "group_id": 1})
            return
        if kind == "repair":
            self.call("solution", case, {"summary": "Cola reiniciada", "applied": True, "verification": "Imprime."})
        self._note(case, "Resuelto." if kind == "repair" else "Falta el código de la impresora.")
        version = self.call("case", case)["system_metadata"]["concurrency"]["version"]
        state = "Resuelto" if kind == "repair" else "En espera"
        self.call("changeStatus", case, {"to_status": state, "reason": "Fin del análisis.", "case_version": version})
        self.call("release", case, {"reason": "Trabajo terminado."})

    def work(self, cases: list[tuple[int, str]], stopped: Callable[[], bool]) -> None:
        """It pays for one listing in every hundred cases, and is told each case's kind for nothing."""
        self.call("capabilities")
        for n, (case, kind) in enumerate(cases):
            if stopped():
                return
            if n % 100 == 0:
                self.call("cases", status="pending", limit=100)
            self.open(case)
            self.finish(case, kind)

    def _note(self, case: int, message: str) -> None:
        self.call("comment", case, {"type": "internal", "message": message})
