"""The steps that migrate the records of a case. `Entry` and `CaseState` are still at format 1.

A `Run` of format 1 had every fact in a field of its own, and some flags in the list `corrected`.
"""

import uuid
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from shared.gateway.schemas import RepairRequest
from shared.run.lease import LeaseStatus
from shared.run.record import Run

Json = dict[str, Any]
UNCHANGED = ("id", "entry", "agent_id", "started", "ended", "shadow", "stage", "subject", "requests", "events")


def to_format_2(old: Json) -> Json:
    """Format 1 stored every field, so one that is missing raises KeyError."""
    return {name: old[name] for name in UNCHANGED} | {
        "format": 2,
        "terms": {"hand_over": old["errand"], "was_waiting": old["was_waiting"], "waived": old["waived"]},
        "attempts": {
            "failures": old["failures"],
            "delays": old["delays"],
            "giving_up": "last_resort" in old["corrected"],
        },
        "lease": _lease(old),
        "view": _view(old),
        "judgement": {name: old[name] for name in ("engine", "round", "verdict", "briefing", "usage")}
        | {"asked_at": old["engine_asked"]},
        "repairs": {"call": _repair_call(old), "result": old["repair"]},
        "conclusion": _conclusion(old),
        "outbox": _outbox(old),
    }


def _lease(old: Json) -> Json:
    return {
        "status": _lease_status(old),
        "asked_at": old["claim_asked"],
        "seconds": old["lease_seconds"],
        "release_failures": old["corrected"].count("release"),
        "reclaimed_to_release": "reclaim" in old["corrected"],
    }


def _lease_status(old: Json) -> LeaseStatus:
    if old["released"]:
        return LeaseStatus.RELEASED
    if old["claimed"]:
        return LeaseStatus.LOST if old["lease_lost"] else LeaseStatus.HELD
    if old["claim_asked"]:
        return LeaseStatus.ENDED
    if old["may_hold_lease"]:
        return LeaseStatus.LOST if old["lease_lost"] else LeaseStatus.UNSURE
    return LeaseStatus.WANTED if old["lease_lost"] else LeaseStatus.NONE


def _view(old: Json) -> Json:
    """A time of 0 stood for a read that was never made, or could not be trusted."""
    read = {"at": old["read_at"], "detail_at": old["read_at"], "beats": old["beats_at_read"]}
    kept = {name: old[name] for name in ("state", "writes_since_read", "version")}
    return kept | {"read": read if old["read_at"] else None}


def _repair_call(old: Json) -> Json | None:
    """The gateway knows the repair by the key and body that format 1 derived. Under another it would be a new one."""
    verdict = old["verdict"]
    if not (old["repair_asked"] and verdict and verdict["kind"] == "repair"):
        return None
    request = RepairRequest(
        runbook=verdict["runbook"],
        params=verdict["params"],
        case=old["entry"]["row"]["number"],
        first_seen=old["entry"]["first_seen"],
        probe_only=old["shadow"],
    )
    body = request.model_dump_json(include={"runbook", "params", "case", "first_seen", "probe_only"})
    return {
        "key": str(uuid.uuid5(uuid.NAMESPACE_URL, old["id"] + body)),
        "request": request.model_dump(mode="json"),
        "running_since": old["repair_asked"],
        "heard": max(old["repair_asked"], old["gateway_heard"]),
        "probed": None,
    }


def _conclusion(old: Json) -> Json | None:
    if old["ending"] is None:
        return None
    kept = {name: old[name] for name in ("ending", "reason", "group")}
    return kept | {"plan": [_planned(each) for each in old["plan"]], "undone": "undone" in old["corrected"]}


def _planned(write: Json) -> Json:
    fields = dict(write["fields"])
    if write["operation"] == "requestApproval":
        fields["name"] = fields["operation"]
    return fields | {"operation": write["operation"]}


def _outbox(old: Json) -> Json:
    """A pending write keeps its very body, so that the desk knows it for the same request."""
    pending = old["pending"]
    if pending:
        kept = {name: pending[name] for name in ("body", "at", "failed", "landed")}
        pending = kept | {"operation": pending["write"]["operation"]}
    kept = {name: old[name] for name in ("written", "said", "refusals")}
    return kept | {"pending": pending, "rewrote_notes": "recorded" in old["corrected"]}


STEPS: dict[type[BaseModel], list[Callable[[Json], Json]]] = {Run: [to_format_2]}
