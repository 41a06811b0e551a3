"""Fitting a write to what this desk accepts. Each refusal teaches a quirk, and a corrected write is a new one."""

import re
from collections.abc import Container
from typing import Any

from shared.marks import MARK
from shared.run import Write

SHORTEST = 100
OPTIONAL = ("actions_performed", "confidence", "evidence", "from_status", "lease_minutes", "payload", "root_cause")
# MySQL's `utf8` cuts a text at its first four-byte character, and control characters upset some PHP filters.
UNSTORABLE = re.compile("[\U00010000-\U0010ffff\ud800-\udfff\x00-\x08\x0b-\x1f]")


def size(value: Any) -> int:
    return len(("\n".join(value) if isinstance(value, list) else str(value)).encode())


def shortened(text: str, limit: int) -> str:
    """Notes put what matters first. The mark always stays."""
    if size(text) <= limit:
        return text
    mark = MARK.search(text)
    tail = f"… {mark[0]}" if mark else "…"
    return MARK.sub("", text).strip().encode()[: max(limit - size(tail), 1)].decode(errors="ignore") + tail


def fitted(write: Write, quirks: dict[str, str]) -> dict[str, Any]:
    fields = {}
    for name, value in write.fields.items():
        limit = int(quirks.get(f"size:{write.operation}.{name}", 60_000))
        if isinstance(value, str):
            value = shortened(UNSTORABLE.sub("", value), limit)
        elif isinstance(value, list):
            value = [shortened(UNSTORABLE.sub("", each), limit // len(value) - 1) for each in value]
        if value not in ("", [], None) and f"omit:{write.operation}.{name}" not in quirks:
            fields[name] = value
    return fields


def size_quirk(operation: str, body: dict[str, Any], field: str, limit: int | None) -> tuple[str, int] | None:
    """The lower limit to try after a 413, or None when there is nothing left to cut."""
    texts = {name: size(value) for name, value in body.items() if isinstance(value, str | list)}
    name = field if field in texts else max(texts, key=texts.__getitem__)
    if texts[name] <= SHORTEST:
        return None
    stated = limit if limit and limit < texts[name] else None
    return f"size:{operation}.{name}", max(stated or min(texts[name] * 2 // 3, 4_000), SHORTEST)


def validation_quirk(
    operation: str, body: dict[str, Any], field: str, groups: Container[int]
) -> tuple[str, int] | None:
    """What to do differently after a 422 that names `field`, or None when the fleet has nothing else to offer."""
    if operation == "requestApproval" and field in ("", "operation"):
        return f"refused:approval.{body['operation']}", 1
    unknown_group = operation == "escalate" and body["group_id"] not in groups
    if not field and not unknown_group and max(map(size, body.values())) > SHORTEST:
        return size_quirk(operation, body, field, None)
    if operation == "escalate" and (field or unknown_group) and field in ("", "group_id", "assignee_id"):
        return f"refused:group.{body['group_id']}", 1
    if operation == "changeStatus" and field in ("", "to_status", "status") and isinstance(body["to_status"], int):
        return "states_by_name", 1
    if field in body and size(body[field]) > 255:
        return size_quirk(operation, body, field, None)  # Many validators call an over-long text invalid.
    return (f"omit:{operation}.{field}", 1) if field in OPTIONAL and field in body else None
