"""The practice desk: the guide's API as plain calls, from a request to its answer, with a ledger of each."""

import base64
import json
import math
import random
import re
import time
from collections import deque
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, fields
from email.utils import formatdate
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from practice.api import reads, writes
from practice.api.faults import REFUSALS, UNHEARD, Fault, FaultTrigger, Kind, RawResponse, as_file, as_json, harm
from practice.api.shapes import SHAPES
from practice.habits import Habits
from practice.office import Office
from practice.records import DeskCase, Json, LedgerEntry, RefusalError, invalid

DESK_READS = {"health": reads.health, "capabilities": reads.capabilities, "cases": reads.cases}
CASE_READS = {
    "case": ("cases:read", reads.detail),
    "history": ("cases:read", reads.history),
    "comments": ("cases:read", reads.comments),
    "attachments": ("attachments:read", reads.attachments),
}
WRITES = {
    "claim": ("cases:claim", writes.claim),
    "heartbeat": ("cases:claim", writes.heartbeat),
    "release": ("cases:claim", writes.release),
    "comment": ("comments:write", writes.comment),
    "diagnosis": ("solutions:write", writes.diagnosis),
    "solution": ("solutions:write", writes.solution),
    "changeStatus": ("status:write", writes.change_status),
    "escalate": ("cases:escalate", writes.escalate),
    "requestApproval": (
        "cases:claim comments:write solutions:write status:write cases:escalate",
        writes.request_approval,
    ),
}
REQUEST_ID = re.compile(r"[A-Za-z0-9._:-]{8,64}")
CASE_ID = re.compile(r"(?:2026-)?([0-9]{1,12})")


@dataclass
class Operation:
    call: LedgerEntry
    result: Json | RefusalError
    in_flight_until: float = 0


@dataclass(frozen=True)
class Refusal:
    op: str
    field: str | None
    when: Callable[[Json], bool]


@dataclass(frozen=True)
class DeskBackup:
    cases: dict[int, DeskCase]
    last_id: int
    operations: dict[str, Operation]


class PracticeDesk(Office):
    """Keyword arguments are Habits. `practice.server` puts a desk on a port, or behind an httpx transport."""

    def __init__(self, *, clock: Callable[[], float] = time.time, seed: int = 0, **habits: Any) -> None:
        super().__init__(Habits(**habits), clock)
        self.url = "http://practice.invalid/"
        self.ledger: list[LedgerEntry] = []
        self._dice = random.Random(seed).random
        self._faults: list[tuple[FaultTrigger, Fault]] = []
        self._hooks: list[tuple[FaultTrigger, Callable[[], object]]] = []
        self._refusals: dict[int, Refusal] = {}
        self._operations: dict[str, Operation] = {}
        self._admitted: deque[float] = deque()

    def inject(
        self,
        kind: Kind,
        op: str | None = None,
        case: DeskCase | None = None,
        *,
        times: int | None = 1,
        chance: float = 1,
        seconds: float = 1,
    ) -> FaultTrigger:
        """Harm the next calls that match. `op` is an operation's name, "GET" or "POST"."""
        trigger = FaultTrigger(op, case.id if case else None, times, chance)
        self._faults.append((trigger, Fault(kind, seconds)))
        return trigger

    def before(
        self, op: str, act: Callable[[], object], case: DeskCase | None = None, *, times: int | None = 1
    ) -> FaultTrigger:
        """Run `act` when a matching call has arrived and is not yet handled. It may block that one call."""
        trigger = FaultTrigger(op, case.id if case else None, times)
        self._hooks.append((trigger, act))
        return trigger

    def refuse(
        self, op: str, case: DeskCase, *, field: str | None = None, when: Callable[[Json], bool] = lambda body: True
    ) -> None:
        """Answer 422 to this write on this one case, `when` its body is so. The answer names `field`, if given."""
        self._refusals[case.id] = Refusal(op, field, when)

    def back_up(self) -> DeskBackup:
        with self.lock:
            return DeskBackup(deepcopy(self.cases), self._last_id, dict(self._operations))

    def restore(self, backup: DeskBackup) -> None:
        """Older cases go back to what they were. Newer ones are gone, and their Ids will be given out again."""
        with self.lock:
            gone = self.cases.keys() - backup.cases.keys()
            restored = deepcopy(backup.cases)
            for case_id in restored.keys() & self.cases.keys():
                # In place, since tests and hooks hold the case.
                for each in fields(DeskCase):
                    setattr(self.cases[case_id], each.name, getattr(restored[case_id], each.name))
                restored[case_id] = self.cases[case_id]
            self.cases, self._last_id, self._operations = restored, backup.last_id, dict(backup.operations)
            self.leased = {case.id: case for case in restored.values() if case.lease}
            self.listings.clear()
            self._hooks = [(trigger, act) for trigger, act in self._hooks if trigger.case not in gone]
            self._faults = [(trigger, fault) for trigger, fault in self._faults if trigger.case not in gone]
            self._refusals = {case_id: each for case_id, each in self._refusals.items() if case_id not in gone}

    def calls(self, op: str | None = None, case: DeskCase | None = None) -> list[LedgerEntry]:
        with self.lock:  # A write shows on its case a moment before it is in the ledger.
            return [c for c in self.ledger if op in (None, c.op, c.method) and (case is None or c.case == case.id)]

    def effects(self, case: DeskCase) -> list[str]:
        """The writes that were carried out on a case, in order, without heartbeats."""
        return [call.op for call in self.calls("POST", case) if call.effect and call.op != "heartbeat"]

    def answer(self, method: str, target: str, authorization: str | None, body: bytes = b"") -> RawResponse:
        call = self._parse(method, target, body)
        with self.lock:
            acts = [act for trigger, act in self._hooks if trigger.fires(call, self._dice)]
        for act in acts:
            act()
        with self.lock:
            call.at = self.clock()
            self.claimed()
            fault = next((fault for trigger, fault in self._faults if trigger.fires(call, self._dice)), None)
            call.fault = fault.kind if fault else None
            unheard = call.fault in UNHEARD
            answer = RawResponse(502, b"") if unheard else self._respond(call, authorization, fault)
            answer = harm(answer, fault) if fault else answer
            call.status = 0 if answer.cut else answer.status
            self.ledger.append(call)
            return answer

    def _parse(self, method: str, target: str, body: bytes) -> LedgerEntry:
        query = dict(parse_qsl(urlsplit(target).query))
        op = query.pop("a", "") if query.pop("c", None) == "agentapi" else ""
        try:
            sent = json.loads(body) if body else {}
        except (ValueError, RecursionError):
            sent = {}
        named = CASE_ID.fullmatch(query.get("Id", ""))
        return LedgerEntry(
            0, method, op, query, sent if isinstance(sent, dict) else {}, int(named[1]) if named else None
        )

    def _respond(self, call: LedgerEntry, authorization: str | None, fault: Fault | None) -> RawResponse:
        spell = SHAPES[self.habits.shape].spell
        try:
            self._admit(call, authorization, fault)
            if (call.method, call.op, self.habits.downloads) == ("GET", "attachmentDownload", "file"):
                return as_file(*self._download(call))
            data = self._write(call, fault) if call.method == "POST" else self._read(call)
            if call.fault == "500_after":
                raise RefusalError("INTERNAL_ERROR")
        except RefusalError as refusal:
            call.code, wait = refusal.code, refusal.details.pop("wait", None)
            error = {"code": refusal.code, "message": refusal.message, "details": spell(refusal.details)}
            answer = as_json(refusal.status, {"success": False, "request_id": None, "data": None, "error": error})
            if wait is not None and self.habits.retry_after != "absent":
                as_date = formatdate(math.ceil(call.at + wait), usegmt=True)
                answer.headers["Retry-After"] = as_date if self.habits.retry_after == "date" else str(math.ceil(wait))
            return answer
        envelope = {"success": True, "request_id": call.body.get("request_id"), "data": spell(data), "error": None}
        return as_json(200, envelope | ({"replayed": True} if call.replayed else {}))

    def _admit(self, call: LedgerEntry, authorization: str | None, fault: Fault | None) -> None:
        if not self.habits.enabled:
            raise RefusalError("SERVICE_DISABLED")
        if authorization != f"Bearer {self.habits.token}":
            raise RefusalError("UNAUTHORIZED")
        self._count(call.at)
        if fault and fault.kind in REFUSALS:
            raise RefusalError(REFUSALS[fault.kind], wait=fault.seconds if fault.kind == "429" else None)
        if call.fault == "lease_lost" and call.case in self.cases:
            self.expire(self.cases[call.case])

    def _count(self, now: float) -> None:
        fixed = self.habits.window == "fixed"
        start = now - now % 60 if fixed else now - 60
        while self._admitted and (self._admitted[0] < start if fixed else self._admitted[0] <= start):
            self._admitted.popleft()
        if len(self._admitted) >= (self.habits.real_per_minute or self.habits.per_minute):
            raise RefusalError("RATE_LIMITED", wait=(start if fixed else self._admitted[0]) + 60 - now)
        self._admitted.append(now)

    def _read(self, call: LedgerEntry) -> Json:
        if call.op in CASE_READS:
            scope, read = CASE_READS[call.op]
            self._need(scope)
            return read(self, self._case(call), call.query)
        if call.op == "attachmentDownload":
            name, content = self._download(call)
            return {"filename": name, "base64": base64.b64encode(content).decode()}
        if call.op not in (*DESK_READS, "operation"):
            raise RefusalError("NOT_FOUND")
        if call.op != "health":
            self._need("cases:read")
        return self._outcome(call) if call.op == "operation" else DESK_READS[call.op](self, call.query)

    def _download(self, call: LedgerEntry) -> tuple[str, bytes]:
        self._need("attachments:read")
        return reads.download(self, call.query)

    def _outcome(self, call: LedgerEntry) -> Json:
        done = self._operations.get(call.query.get("RequestId", ""))
        if done is None:
            raise RefusalError("NOT_FOUND")
        if call.at < done.in_flight_until:
            return {"operation": done.call.op, "outcome": "in_progress", "result": None}
        if isinstance(done.result, RefusalError):
            return {"operation": done.call.op, "outcome": "failed", "result": {"code": done.result.code}}
        return {"operation": done.call.op, "outcome": "completed", "result": done.result}

    def _write(self, call: LedgerEntry, fault: Fault | None) -> Json:
        if call.op not in WRITES:
            raise RefusalError("NOT_FOUND")
        self._need(WRITES[call.op][0])
        if not isinstance(call.body.get("agent_id"), str) or not call.body["agent_id"]:
            raise invalid("agent_id", "es obligatorio")
        if call.op == "heartbeat":
            return self._carry_out(call)
        key = call.body.get("request_id")
        if not isinstance(key, str) or not REQUEST_ID.fullmatch(key):
            raise invalid("request_id", "de 8 a 64 caracteres entre A-Z a-z 0-9 . _ : -")
        if key in self._operations:
            return self._replay(call, self._operations[key])
        try:
            result = self._carry_out(call)
        except RefusalError as refusal:
            if self.habits.replays_errors and refusal.status < 500:
                self._operations[key] = Operation(call, refusal)
            raise
        self._operations[key] = Operation(call, result)
        if fault and fault.kind == "in_flight":
            self._operations[key].in_flight_until = call.at + fault.seconds
            raise RefusalError("DUPLICATE_REQUEST_IN_FLIGHT")
        return result

    def _replay(self, call: LedgerEntry, done: Operation) -> Json:
        if call.at < done.in_flight_until:
            raise RefusalError("DUPLICATE_REQUEST_IN_FLIGHT")
        changed = (call.op, call.case, call.body) != (done.call.op, done.call.case, done.call.body)
        if changed and self.habits.refuses_changed_replay:
            raise invalid("request_id", "ya se usó con otro contenido")
        call.replayed = True
        if isinstance(done.result, RefusalError):
            raise RefusalError(done.result.code, **done.result.details)
        return done.result

    def _carry_out(self, call: LedgerEntry) -> Json:
        case = self._case(call)
        writes.check_fields(self, call.body)
        refusal = self._refusals.get(case.id)
        if refusal and refusal.op == call.op and refusal.when(call.body):
            call.fault = "refused"
            raise invalid(refusal.field, "no se admite") if refusal.field else RefusalError("VALIDATION_ERROR")
        result = WRITES[call.op][1](self, case, call.body)
        call.effect, call.over_person = True, call.op == "changeStatus" and case.unseen_edit
        return result | reads.version(self, case)

    def _need(self, any_of: str) -> None:
        if self.habits.scopes.isdisjoint(any_of.split()):
            raise RefusalError("FORBIDDEN_SCOPE", required_scope=any_of.split()[0])

    def _case(self, call: LedgerEntry) -> DeskCase:
        if call.case not in self.cases:
            raise RefusalError("CASE_NOT_FOUND")
        return self.cases[call.case]
