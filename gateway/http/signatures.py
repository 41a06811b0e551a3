"""How each sender proves that a delivery is its own."""

import base64
import binascii
import hmac
import time
from collections.abc import Mapping

from shared.settings.gateway import Sender

TOLERANCE_SECONDS = 300
MAX_SIGNATURES = 8
"""While a secret is being rolled, there is one signature for each."""
STANDARD_PREFIX = b"whsec_"
SIGNATURE_HEADERS: dict[Sender | None, str] = {
    "github": "x-hub-signature-256",
    "gitlab": "x-gitlab-token",
    "slack": "x-slack-signature",
    "stripe": "stripe-signature",
    "standard-webhooks": "webhook-signature",
    "custom": "x-signature",
    "grafana": "x-grafana-alerting-signature",
}
OTHER_SIGNATURE_HEADERS: dict[Sender | None, str] = {
    "gitlab": "webhook-signature",
    "standard-webhooks": "svix-signature",
    "grafana": "x-grafana-alert-signature",
}


def signature(sender: Sender | None, headers: Mapping[str, str]) -> str:
    """What the request offers in this sender's manner, or nothing."""
    names = SIGNATURE_HEADERS.get(sender, "x-signature"), OTHER_SIGNATURE_HEADERS.get(sender)
    return next((headers[name] for name in names if name and name in headers), "")


def covers_body(sender: Sender | None, secret: bytes) -> bool:
    """False for GitLab's secret token, which is sent as it is and signs nothing."""
    return sender != "gitlab" or secret.startswith(STANDARD_PREFIX)


def secret_mistake(sender: Sender | None, secret: bytes) -> str:
    """Why no signature could ever match this secret, or nothing."""
    if _is_standard(sender, secret) and not _standard_key(secret):
        return "must be base64, with or without whsec_ before it"
    return ""


def is_signed(sender: Sender | None, secret: bytes, headers: Mapping[str, str], body: bytes) -> bool:
    if _is_standard(sender, secret):
        return _is_standard_signed(_standard_key(secret), headers, body)
    if sender == "gitlab":
        return hmac.compare_digest(headers.get("x-gitlab-token", "").encode("latin-1"), secret)
    given = signature(sender, headers)

    def matches(candidate: str, prefix: str, lead: str = "") -> bool:
        expected = prefix + hmac.digest(secret, lead.encode() + body, "sha256").hex()
        return hmac.compare_digest(candidate.lower().encode(), expected.encode())

    if sender == "slack":
        sent = headers.get("x-slack-request-timestamp", "")
        return _is_fresh(sent) and matches(given, "v0=", f"v0:{sent}:")
    if sender == "stripe":
        parts = [part.strip() for part in given.split(",")][:MAX_SIGNATURES]
        sent = next((part[2:] for part in parts if part.startswith("t=")), "")
        return _is_fresh(sent) and any(matches(part, "v1=", f"{sent}.") for part in parts)
    if sender == "grafana" and (sent := headers.get("x-grafana-alerting-timestamp", "")):
        return _is_fresh(sent) and matches(given, "", f"{sent}:")
    return matches(given, "sha256=") or (sender != "github" and matches(given, ""))


def _is_standard(sender: Sender | None, secret: bytes) -> bool:
    """GitLab's signing tokens follow Standard Webhooks."""
    return sender == "standard-webhooks" or (sender == "gitlab" and covers_body(sender, secret))


def _standard_key(secret: bytes) -> bytes:
    encoded = secret.removeprefix(STANDARD_PREFIX).rstrip(b"=")
    try:
        return base64.b64decode(encoded + b"=" * (-len(encoded) % 4), validate=True)
    except binascii.Error:
        return b""


def standard_header(headers: Mapping[str, str], name: str) -> str:
    """Svix, on which the standard is based, sends the same headers under its own name."""
    return headers.get(f"webhook-{name}") or headers.get(f"svix-{name}", "")


def _is_standard_signed(key: bytes, headers: Mapping[str, str], body: bytes) -> bool:
    message_id, sent = standard_header(headers, "id"), standard_header(headers, "timestamp")
    if not (key and message_id and _is_fresh(sent)):
        return False
    expected = b"v1," + base64.b64encode(hmac.digest(key, f"{message_id}.{sent}.".encode() + body, "sha256"))
    given = standard_header(headers, "signature").split()[:MAX_SIGNATURES]
    return any(hmac.compare_digest(each.encode(), expected) for each in given)


def _is_fresh(sent: str) -> bool:
    return sent.isdecimal() and len(sent) < 13 and abs(time.time() - int(sent)) <= TOLERANCE_SECONDS
