"""Asking the desk once, with no retry, and saying what a bad answer means.

The fleet's own client would stop every worker on what it saw here, and the doctor may be run with any settings.
"""

from typing import Any

from shared.desk.retry import rate_limit_wait
from shared.desk.transport import NO_ANSWER, Response, Transport, fingerprint
from shared.errors import FleetError, UnavailableError
from shared.settings import Settings, variable
from shared.store.connection import Redis, in_memory
from shared.store.fleet.rate_limit import Bucket, Priority

ADDRESS = "desk.url must be the installation's public directory, where /?c=agentapi&a=health answers JSON."
CODES = {
    "UNAUTHORIZED": (
        "The desk refuses the token.",
        f"Check {variable('desk.token')}, or have it rotated: it may be expired or revoked. If it is good, the web"
        " server is dropping the Authorization header; Apache needs `CGIPassAuth On`.",
    ),
    "FORBIDDEN_SCOPE": ("The credential lacks the scope cases:read.", "Ask the desk's administrator for it."),
    "SERVICE_DISABLED": ("The desk's agent API is switched off.", "Ask its administrator to switch it on."),
    "RATE_LIMITED": (
        "The credential's rate limit is spent.",
        "Try again in a minute. If something else uses this credential, give the fleet one of its own.",
    ),
    "INTERNAL_ERROR": ("The desk failed.", "Try again. Its administrator can find the error in its log."),
}
CAUSES = {
    "CERTIFICATE": "Name your certificate authority's file in SSL_CERT_FILE, and check the host name in desk.url.",
    "SSL": "Check whether this port speaks https or http.",
    "Proxy": "Check HTTPS_PROXY and HTTP_PROXY, or put the desk's host in NO_PROXY.",
    "Timeout": "Check the firewall and any proxy between here and the desk, or raise desk.timeout_seconds.",
    "ConnectError": "Check the host and port in desk.url, and that the desk is up.",
    "HTTP 3": f"It redirects, perhaps to https or to a login page, and a token follows no redirect. {ADDRESS}",
    "HTTP 403": "A web server or firewall in front of the desk refuses this machine. Ask its administrator.",
    "HTTP 5": "A proxy in front of the desk answers, and the desk behind it does not.",
}


class DeskCheckFailedError(FleetError):
    def __init__(self, found: str, remedy: str, code: str = "") -> None:
        super().__init__(found)
        self.remedy = remedy
        self.code = code


class DeskReader:
    def __init__(self, settings: Settings, redis: Redis | None) -> None:
        """Make a read-only client. With a Redis, each request is paid from the fleet's own budget."""
        self._transport = Transport(settings.desk, read_only=True, transport=None)
        self._own = Bucket(in_memory())
        self._bucket = Bucket(redis) if redis else self._own
        # The limit that a fleet has put there is not the doctor's to change.
        self._paced = self._own if self._bucket.spending().limit else self._bucket
        self.pace(settings.desk.per_minute or 0)

    def pace(self, per_minute: int) -> None:
        self._own.per_minute = self._paced.per_minute = per_minute

    def get(self, operation: str, **query: Any) -> Any:
        token = self._transport.token()
        self._await_turn(fingerprint(token))
        answer = self._transport.exchange(token, operation, query, None)
        if answer.status == 429:
            self._bucket.slow_down(rate_limit_wait(answer.retry_after))
        if answer.code != "OK":
            raise _explained(operation, answer)
        return answer.data

    def _await_turn(self, token: str) -> None:
        if self._bucket.spending().silent_for:
            raise DeskCheckFailedError(*CODES["RATE_LIMITED"], "RATE_LIMITED")
        try:
            self._bucket.take(token, Priority.POLL)
        except UnavailableError:
            # A halted fleet spends nothing, and the operator has come to learn whether the cause is gone.
            self._own.take(token, Priority.POLL)


def _explained(operation: str, answer: Response) -> DeskCheckFailedError:
    code = "UNAUTHORIZED" if answer.status == 401 else answer.code
    said = f"It says: {answer.said}" if answer.said else ""
    if code in CODES:
        found, remedy = CODES[code]
        return DeskCheckFailedError(f"{found} {said}".strip(), remedy, code)
    if code != NO_ANSWER:
        return DeskCheckFailedError(f"The desk refuses `{operation}` with {code}. {said}".strip(), ADDRESS, code)
    remedy = next((remedy for cause, remedy in CAUSES.items() if cause in answer.cause), ADDRESS)
    return DeskCheckFailedError(f"`{operation}` got no answer from the agent API ({answer.cause}).", remedy)
