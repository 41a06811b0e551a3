"""What differs between senders once they are authenticated: what makes two deliveries the same, and the answer."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from starlette.responses import Response

from gateway.canonical import digest
from gateway.errors import RequestRefusedError
from gateway.http.responses import invocation_headers, invocation_reply
from gateway.http.signatures import standard_header
from gateway.invocations.results import InvocationResult
from shared.settings.gateway import Sender

IDENTIFIED_BY: dict[Sender, str] = {
    "alertmanager": "alerts with a fingerprint",
    "grafana": "alerts with a fingerprint, which Grafana's legacy alerting does not send",
    "zabbix": "event_id",
    "uptime-kuma": "heartbeat",
}


def handshake(sender: Sender, headers: Mapping[str, str], body: Any) -> dict[str, Any] | None:
    """The answer to a delivery that only tests the address."""
    if sender == "slack" and isinstance(body, dict) and body.get("type") == "url_verification":
        return {"challenge": body.get("challenge")}
    return {"status": "ok"} if sender == "github" and headers.get("x-github-event") == "ping" else None


def delivery_key(sender: Sender, caller: str, headers: Mapping[str, str], body: Any) -> str:
    try:
        identity = _identity(sender, headers, body)
    except (KeyError, TypeError, AttributeError):
        identity = None
    if not identity:
        lack = IDENTIFIED_BY.get(sender, "id")
        raise RequestRefusedError(400, "invalid_delivery", f"this is not a {sender} delivery: it has no {lack}")
    return str(uuid5(NAMESPACE_URL, f"kleefleet:delivery:{caller}:{digest(identity)}"))


def _identity(sender: Sender, headers: Mapping[str, str], body: Any) -> Any:
    match sender:
        case "github":
            return headers["x-github-delivery"]
        case "gitlab":
            # Its two UUID headers will not do: one changes with each try, and the other is shared by related events.
            return headers.get("webhook-id") or headers.get("idempotency-key") or [headers["x-gitlab-event"], body]
        case "slack":
            return body.get("event_id") or body.get("trigger_id") or body
        case "stripe":
            return body["id"]
        case "standard-webhooks":
            return standard_header(headers, "id")
        case "custom":
            return headers.get("idempotency-key") or [body]
        case "alertmanager" | "grafana":
            # A reminder is the same delivery. An alert that resolves, or fires anew, is another.
            return sorted((alert["fingerprint"], alert["startsAt"], alert["status"]) for alert in body["alerts"])
        case "zabbix":
            return _zabbix_identity(body)
        case "uptime-kuma":
            if beat := body["heartbeat"]:
                return [beat["monitorID"], beat["time"], beat["status"]]
            # A test or a certificate's warning has no time of its own, and may rightly come again on another day.
            return [body["msg"], datetime.now(UTC).date().isoformat()]


def _zabbix_identity(body: dict[str, Any]) -> Any:
    """A media type names its own parameters: `event_id`, `EVENT.ID` and `eventId` are all in use."""
    fields = {re.sub("[^a-z]", "", name.lower()): str(value) for name, value in body.items()}
    if not fields["eventid"]:
        return None
    if fields.get("eventupdatestatus") == "0" and "eventvalue" in fields:
        return [fields["eventid"], fields["eventvalue"]]
    # A problem, its updates and its recovery share an id, so only the rest of the body can tell them apart.
    return body


def acknowledgement(sender: Sender, key: str, body: Any, *, repeated: bool) -> Response:
    """202, except where the sender would take that for a failure."""
    result: InvocationResult = {"status": "accepted", "replayed": repeated}
    if sender == "slack" and "trigger_id" in body:
        # Slack wants 200 for a command or a button, and would show a body to the user.
        return Response(None, 200, invocation_headers(key, result))
    return invocation_reply(key, result, status=200 if sender == "zabbix" else 202)
