"""Deliveries from GitHub, Slack, Stripe and Alertmanager: their signatures, and what makes two of them the same."""

import hmac
import time
from collections.abc import Mapping
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from gateway.canonical import digest
from gateway.errors import RequestRefusedError
from shared.settings.gateway import Sender

TOLERANCE_SECONDS = 300
SIGNATURE_HEADERS: dict[Sender | None, str] = {
    "github": "x-hub-signature-256",
    "slack": "x-slack-signature",
    "stripe": "stripe-signature",
}


def is_signed(sender: Sender | None, secret: bytes, headers: Mapping[str, str], body: bytes) -> bool:
    given = headers.get(SIGNATURE_HEADERS.get(sender, "x-signature"), "")

    def matches(candidate: str, prefix: str, lead: str = "") -> bool:
        expected = prefix + hmac.digest(secret, lead.encode() + body, "sha256").hex()
        return hmac.compare_digest(candidate.lower().encode(), expected.encode())

    if sender == "slack":
        sent = headers.get("x-slack-request-timestamp", "")
        return _is_fresh(sent) and matches(given, "v0=", f"v0:{sent}:")
    if sender == "stripe":
        # While a secret is being rolled, there is one signature for each.
        parts = [part.strip() for part in given.split(",")][:8]
        sent = next((part[2:] for part in parts if part.startswith("t=")), "")
        return _is_fresh(sent) and any(matches(part, "v1=", f"{sent}.") for part in parts)
    return matches(given, "sha256=") or (sender != "github" and matches(given, ""))


def _is_fresh(sent: str) -> bool:
    return sent.isdecimal() and len(sent) < 13 and abs(time.time() - int(sent)) <= TOLERANCE_SECONDS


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
        raise RequestRefusedError(400, "invalid_delivery", f"this is not a {sender} delivery: it has no id")
    return str(uuid5(NAMESPACE_URL, f"kleefleet:delivery:{caller}:{digest(identity)}"))


def _identity(sender: Sender, headers: Mapping[str, str], body: Any) -> Any:
    if sender == "github":
        return headers["x-github-delivery"]
    if sender == "slack":
        return body.get("event_id") or body.get("trigger_id") or body
    if sender == "stripe":
        return body["id"]
    # A reminder is the same delivery. An alert that resolves, or fires anew, is another.
    return sorted((alert["fingerprint"], alert["startsAt"], alert["status"]) for alert in body["alerts"])
