"""Who may use the console: a login by operator token, a CSRF token in every form, and bearer tokens for the API."""

import hmac
import secrets
import threading
import time
from collections import Counter
from typing import Any

from fastapi import HTTPException, Request, Response
from itsdangerous import BadData, URLSafeTimedSerializer

from shared.errors import SetupError
from shared.settings import Settings, missing
from shared.settings.secrets import bearer_token

SESSION, NOTICE = "kleefleet_session", "kleefleet_notice"
WRONG_TOKENS_A_MINUTE = 10
MOST_ADDRESSES = 10_000
UNGUESSABLE = 24
"""A token this long is honoured even from an address that is locked out, which may be everybody's proxy."""


class NotLoggedInError(Exception):
    """The request has no valid session."""


def address(request: Request) -> str:
    return request.client.host if request.client else "unknown"


def same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())


class Authenticator:
    def __init__(self, settings: Settings) -> None:
        if not settings.operator.token:
            raise missing("operator.token", "the console's login asks for it")
        self._operator = bearer_token(settings.operator.token, "operator.token")
        wake = settings.console.wake_token
        self._wake = bearer_token(wake, "console.wake_token") if wake else None
        if self._wake == self._operator:
            raise SetupError("console.wake_token: must differ from the operator token, which can approve repairs")
        # Signed with the token itself: every console of a fleet honours a login, and a new token ends them all.
        self._signer = URLSafeTimedSerializer(self._operator)
        self._seconds = settings.console.session_hours * 3600
        self._wrong: Counter[str] = Counter()
        self._minute = self._next_try = 0.0
        self._lock = threading.Lock()

    def accepts(self, request: Request, token: str, *, only_to_wake: bool = False) -> bool:
        """Whether the token is good for this request. Raises 429 for a wrong one from an address that is guessing."""
        with self._lock:
            if time.monotonic() - self._minute > 60 or len(self._wrong) > MOST_ADDRESSES:
                self._wrong, self._minute = Counter(), time.monotonic()
            token, locked = token.strip(), self._wrong[address(request)] >= WRONG_TOKENS_A_MINUTE
            if not locked or len(token) >= UNGUESSABLE or self._takes_turn():
                if same(token, self._operator):
                    return True
                if self._wake and same(token, self._wake):
                    return only_to_wake
            if locked:
                raise HTTPException(429, "Too many wrong tokens. Check yours, and try again.", {"Retry-After": "1"})
            self._wrong[address(request)] += bool(token)
            return False

    def _takes_turn(self) -> bool:
        """Take the one try a second that all locked addresses share, since a short token could be guessed."""
        if time.monotonic() < self._next_try:
            return False
        self._next_try = time.monotonic() + 1
        return True

    def log_in(self, request: Request, response: Response) -> None:
        self._set(request, response, SESSION, secrets.token_urlsafe(24), self._seconds)

    def csrf(self, request: Request) -> str:
        """The session's CSRF token, which is all that a session holds. Raises if there is no session."""
        if not (token := self._get(request, SESSION, self._seconds)):
            raise NotLoggedInError
        return str(token)

    def leave_notice(self, request: Request, response: Response, notice: dict[str, Any]) -> None:
        self._set(request, response, NOTICE, notice, 60)

    def notice(self, request: Request) -> Any:
        return self._get(request, NOTICE, 60)

    def _set(self, request: Request, response: Response, name: str, value: Any, seconds: float) -> None:
        secure = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
        signed = self._signer.dumps(value, salt=name)
        response.set_cookie(name, signed, max_age=int(seconds), httponly=True, secure=secure, samesite="lax")

    def _get(self, request: Request, name: str, seconds: float) -> Any:
        try:
            return self._signer.loads(request.cookies.get(name, ""), max_age=int(seconds), salt=name)
        except BadData:
            return None
