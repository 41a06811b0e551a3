"""The guide's writes. Each checks everything before it changes anything."""

import json

from practice.api import reads
from practice.api.shapes import ref
from practice.office import Office
from practice.records import (
    SERVICE,
    STAFF,
    STATES,
    DeskCase,
    DeskLease,
    Json,
    RefusalError,
    Remark,
    invalid,
    state_named,
)
from shared.case import State

TRANSITIONS: dict[State, tuple[State, ...]] = {"working": ("waiting", "resolved"), "waiting": ("working",)}


def check_fields(office: Office, body: Json) -> None:
    for name, value in body.items():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        if len(text) > office.habits.field_limit:
            raise RefusalError("PAYLOAD_TOO_LARGE", field=name)
        if office.habits.refuses_emoji and max(text, default="") > "\uffff":
            raise RefusalError("INTERNAL_ERROR", correlation_id="utf8mb3")


def claim(office: Office, case: DeskCase, body: Json) -> Json:
    _no_technician(case)
    if case.lease and case.lease.agent_id != body["agent_id"]:
        raise RefusalError("CASE_ALREADY_CLAIMED")
    if case.state in ("resolved", "closed"):
        raise RefusalError("TRANSITION_NOT_ALLOWED", destinos_permitidos=[])
    case.lease, case.lapsed, case.assignee = DeskLease(body["agent_id"], _until(office, body)), None, SERVICE
    office.leased[case.id] = case
    if not (case.state == "waiting" and office.habits.claim_leaves_waiting):
        case.state = "working"
    office.record(case, "agent", "claim", body["agent_id"])
    return {"lease": reads.lease(office, case), "status": ref(*STATES[case.state])}


def heartbeat(office: Office, case: DeskCase, body: Json) -> Json:
    _held(case, body).until = _until(office, body)
    case.version += office.habits.heartbeats_count
    return {"lease": reads.lease(office, case)}


def release(office: Office, case: DeskCase, body: Json) -> Json:
    _held(case, body)
    reason = _text(body, "reason")
    office.end_lease(case)
    if case.assignee == SERVICE:
        undone = ("working", "waiting", "resolved") if office.habits.release_undoes_state else ("working",)
        case.state = "open" if case.state in undone else case.state
        case.assignee = SERVICE if office.habits.release_keeps_assignee else None
    office.record(case, "agent", "release", reason)
    return {}


def comment(office: Office, case: DeskCase, body: Json) -> Json:
    _held(case, body)
    message = _text(body, "message")
    if body.get("type") not in ("internal", "public"):
        raise invalid("type", "debe ser internal o public")
    if body["type"] == "public" and office.habits.high_risk_mode != "allow":
        raise RefusalError("APPROVAL_REQUIRED", operation="public_comment")
    case.comments.append(Remark(office.clock(), "agent", SERVICE, message, internal=body["type"] == "internal"))
    office.record(case, "agent", "comment", counts=office.habits.own_writes_count)
    return {}


def diagnosis(office: Office, case: DeskCase, body: Json) -> Json:
    _held(case, body)
    _text(body, "diagnosis")
    confidence = body.get("confidence", 0)
    if not isinstance(confidence, int | float) or not 0 <= confidence <= 1:
        raise invalid("confidence", "debe estar entre 0 y 1")
    _keep(office, case, "diagnosis", body, case.diagnoses)
    return {}


def solution(office: Office, case: DeskCase, body: Json) -> Json:
    _held(case, body)
    if not isinstance(body.get("applied"), bool):
        raise invalid("applied", "debe ser true o false")
    _keep(office, case, "solution", body, case.solutions)
    return {"puede_resolver": not _lacking(case), "faltantes_para_resolver": _lacking(case)}


def _not_stale(case: DeskCase, body: Json) -> None:
    """Refuse a change that names another version of the case, or another state to start from."""
    version, state = body.get("case_version"), body.get("from_status")
    other_version = version is not None and str(version) != str(case.version)
    if other_version or (state and state_named(state, "from_status") != case.state):
        raise RefusalError("VERSION_CONFLICT", current_version=case.version)


def change_status(office: Office, case: DeskCase, body: Json) -> Json:
    _held(case, body)
    target, reason = state_named(body.get("to_status"), "to_status"), _text(body, "reason")
    _not_stale(case, body)
    _no_technician(case)
    if target == "closed" and office.habits.high_risk_mode != "allow":
        raise RefusalError("APPROVAL_REQUIRED", operation="close")
    allowed = [each for each in TRANSITIONS.get(case.state, ()) if STATES[each][1] not in office.habits.missing_states]
    if target not in allowed and (case.state, target) != ("resolved", "closed"):
        raise RefusalError("TRANSITION_NOT_ALLOWED", destinos_permitidos=[STATES[each][1] for each in allowed])
    if target == "resolved" and _lacking(case):
        raise RefusalError("SOLUTION_REQUIRED", faltantes=_lacking(case))
    case.state, case.closed = target, office.clock() if target == "closed" else None
    office.record(case, "agent", "changeStatus", f"{STATES[target][1]}: {reason}")
    return {"status": ref(*STATES[target])}


def escalate(office: Office, case: DeskCase, body: Json) -> Json:
    _held(case, body)
    reason = _text(body, "reason")
    person = next((name for name, number in STAFF.items() if str(number) == str(body.get("assignee_id"))), None)
    group = next((number for number in office.groups if str(number) == str(body.get("group_id"))), None)
    if person is None and group is None:
        raise invalid("group_id", "hace falta un grupo o un técnico que exista")
    _no_technician(case)
    if case.state in ("resolved", "closed"):
        raise RefusalError("TRANSITION_NOT_ALLOWED", destinos_permitidos=[])
    office.end_lease(case)
    case.state, case.assignee, case.group = "open", person, group or case.group
    case.escalations.append(body)
    office.record(case, "agent", "escalate", reason)
    return {}


def request_approval(office: Office, case: DeskCase, body: Json) -> Json:
    operation, justification = _text(body, "operation"), _text(body, "justification")
    if office.habits.approvable is not None and operation not in office.habits.approvable:
        raise invalid("operation", "operación desconocida")
    case.approvals.append(body)
    office.record(case, "agent", "requestApproval", justification, counts=office.habits.own_writes_count)
    return {}


def _held(case: DeskCase, body: Json) -> DeskLease:
    if case.lease and case.lease.agent_id == body["agent_id"]:
        return case.lease
    if case.lease:
        raise RefusalError("CASE_ALREADY_CLAIMED")
    raise RefusalError("CLAIM_EXPIRED" if case.lapsed == body["agent_id"] else "CLAIM_REQUIRED")


def _no_technician(case: DeskCase) -> None:
    if case.assignee not in (None, SERVICE):
        raise RefusalError("CASE_ASSIGNED_TO_HUMAN")


def _text(body: Json, name: str) -> str:
    value = body.get(name)
    if not isinstance(value, str) or not value.strip():
        raise invalid(name, "es obligatorio")
    return value


def _until(office: Office, body: Json) -> float:
    longest = office.habits.max_lease_minutes
    minutes = body.get("lease_minutes", min(15, longest))
    if not isinstance(minutes, int) or minutes < 1 or (minutes > longest and office.habits.refuses_long_lease):
        raise invalid("lease_minutes", f"debe estar entre 1 y {longest}")
    return office.clock() + min(minutes, longest) * office.habits.minute_seconds


def _keep(office: Office, case: DeskCase, action: str, body: Json, records: list[Json]) -> None:
    summary, done = _text(body, "summary"), body.get("actions_performed", [])
    if not isinstance(done, list) or not all(isinstance(each, str) for each in done):
        raise invalid("actions_performed", "debe ser una lista de textos")
    records.append(body)
    if office.habits.records_as_comments:
        text = "\n".join(str(body[name]) for name in ("summary", "diagnosis", "verification") if name in body)
        case.comments.append(Remark(office.clock(), "agent", SERVICE, text, internal=True))
    office.record(case, "agent", action, summary, counts=office.habits.own_writes_count)


def _lacking(case: DeskCase) -> list[str]:
    applied = [each for each in case.solutions if each["applied"]]
    present = {
        "diagnostico": bool(case.diagnoses),
        "solucion_aplicada": bool(applied),
        "verificacion": any(str(each.get("verification") or "").strip() for each in applied),
    }
    return [name for name, there in present.items() if not there]
