"""A sender's delivery as a model reads it: all of it if that fits, and otherwise as much as can be kept."""

import json
from collections import Counter
from typing import Any

from gateway.canonical import cut

LEFT_OUT = "\n[The rest is left out.]"
SAID_BY_THE_ALERTS = ("alerts", "message", "commonLabels", "commonAnnotations")


def delivery_text(body: Any, limit: int) -> str:
    """At most about `limit` bytes."""
    text = json.dumps(body, indent=2, ensure_ascii=False)
    if _size(text) > limit:
        text = _alert_group(body, limit) if _is_alert_group(body) else _compact(body)
    return text if _size(text) <= limit else cut(text, limit) + LEFT_OUT


def _is_alert_group(body: Any) -> bool:
    """As Alertmanager and Grafana send it."""
    alerts = body.get("alerts") if isinstance(body, dict) else None
    if not alerts or not isinstance(alerts, list):
        return False
    return all(isinstance(each, dict) and isinstance(each.get("labels"), dict) for each in alerts)


def _alert_group(body: dict[str, Any], limit: int) -> str:
    """What all alerts share is said once, and each gets a line for the rest. Annotations go before any alert does."""
    alerts = body["alerts"]
    labels = [alert["labels"] for alert in alerts]
    annotations = [each if isinstance(each := alert.get("annotations"), dict) else {} for alert in alerts]
    common_labels, common_annotations = _common(labels), _common(annotations)
    group = {name: value for name, value in body.items() if name not in SAID_BY_THE_ALERTS}
    group |= {"commonLabels": common_labels, "commonAnnotations": common_annotations}
    counts = Counter(str(alert.get("status")) for alert in alerts)
    head = [_compact(group), f"{len(alerts)} alerts: {_compact(counts)}. The first, in full:", _compact(alerts[0])]
    lines = [f"{alert.get('status')} {_own(alert['labels'], common_labels)}" for alert in alerts]
    annotated = [f"{line} {_own(each, common_annotations)}" for line, each in zip(lines, annotations, strict=True)]
    text = "\n".join([*head, "Each alert's status, own labels and own annotations:", *annotated])
    return text if _size(text) <= limit else "\n".join([*head, "Each alert's status and own labels:", *lines])


def _common(tables: list[dict[str, Any]]) -> dict[str, Any]:
    return {name: value for name, value in tables[0].items() if all(each.get(name) == value for each in tables)}


def _own(table: dict[str, Any], common: dict[str, Any]) -> str:
    return _compact({name: value for name, value in table.items() if name not in common})


def _compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
