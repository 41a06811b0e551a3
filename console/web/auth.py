"""Who may use the console: a login by token or sign-on, a CSRF token in every form, and bearer tokens."""

import hashlib
import hmac
import json
import re
import secrets
import threading
import time
from base64 import urlsafe_b64encode
from collections import Counter
from contextlib import suppress
from typing import Any, NamedTuple

from cryptography.fernet import Fernet, InvalidToken
from fastapi import HTTPException, Request, Response

from console.people.actor import Actor
from console.people.people import People, UnknownTokenError
from shared.errors import SetupError
from shared.gateway.people import TOKEN_PREFIX, Person
from shared.settings import Settings, missing
from shared.settings.secrets import bearer_token

SESSION, NOTICE, SIGN_ON = "kleefleet_session", "kleefleet_notice", "kleefleet_sign_on"
SIGN_ON_SECONDS = 600
TOKEN = re.compile(rf"{TOKEN_PREFIX}[\w-]{{43}}", re.ASCII)
WRONG_TOKENS_A_MINUTE = 10
MOST_ADDRESSES = 10_000
UNGUESSABLE = 24
"""A token this long is honoured even from an address that is locked out, which may be everybody's proxy."""


class NotLoggedInError(Exception):
    """The request has no valid session."""


class Session(NamedTuple):
    """What the login's cookie holds, encrypted."""

    csrf: str
    token: str
    """The person's own, with which the console calls the gateway for them."""


def address(request: Request) -> str:
    return request.client.host if request.client else "unknown"


def scheme(request: Request) -> str:
    """As the browser sees it, which may be through a proxy."""
    return "https" if "https" in (request.url.scheme, request.headers.get("x-forwarded-proto")) else "http"


def same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())


class Authenticator:
    def __init__(self, settings: Settings) -> None:
        if not settings.operator.token:
            raise missing("operator.token", "the console's login asks for it")
        self._operator = bearer_token(settings.operator.token, "operator.token")
        if TOKEN.fullmatch(self._operator):
            raise SetupError("operator.token: is a named operator's, and the console needs the gateway's own")
        wake = settings.console.wake_token
        self._wake = bearer_token(wake, "console.wake_token") if wake else None
        if self._wake == self._operator:
            raise SetupError("console.wake_token: must differ from the operator token, which can approve repairs")
        # Keyed by the token itself: every console of a fleet honours a login, and a new token ends them all.
        self._cipher = Fernet(_cookie_key(self._operator))
        self.people = People(settings)
        self._seconds = settings.console.session_hours * 3600
        self._wrong: Counter[str] = Counter()
        self._minute = self._next_try = 0.0
        self._lock = threading.Lock()

    def actor(self, request: Request) -> Actor:
        """The person who is logged in. It may call the gateway, so call it from a thread."""
        if not hasattr(request.state, "actor"):
            try:
                request.state.actor = self._holder(self._session(request).token)
            except UnknownTokenError:
                raise NotLoggedInError from None
        actor: Actor = request.state.actor
        return actor

    def bearer(self, request: Request, *, only_to_wake: bool = False) -> Actor:
        """The person whose token an API call bears. Raises 401 if it is nobody's."""
        if not hasattr(request.state, "bearer"):
            kind, _, token = request.headers.get("authorization", "").partition(" ")
            holder = self.holder_of(request, token, only_to_wake=only_to_wake) if kind.lower() == "bearer" else None
            if not holder:
                how = "Send Authorization: Bearer with an operator token."
                raise HTTPException(401, how, {"WWW-Authenticate": "Bearer"})
            request.state.bearer = holder
        actor: Actor = request.state.bearer
        return actor

    def holder_of(self, request: Request, token: str, *, only_to_wake: bool = False) -> Actor | None:
        """Whose token somebody has given. Raises 429 for a wrong one from an address that is guessing."""
        token = token.strip()
        if TOKEN.fullmatch(token):  # Too long to guess, so it needs no limit.
            with suppress(UnknownTokenError):
                return self._holder(token)
        if not self.accepts(request, token, only_to_wake=only_to_wake):
            return None
        if same(token, self._operator):
            return self.people.first_admin(token)
        return Actor(Person(name=f"desk ({address(request)})", role="technician"), None, lambda decision: None)

    def _holder(self, token: str) -> Actor:
        return self.people.first_admin(token) if same(token, self._operator) else self.people.identify(token)

    def accepts(self, request: Request, token: str, *, only_to_wake: bool = False) -> bool:
        """Whether it is the operator token, or the wake token where that is enough. Guesses are slowed."""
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

    def log_in(self, request: Request, response: Response, token: str) -> None:
        session = Session(csrf=secrets.token_urlsafe(24), token=token.strip())
        self._set(request, response, SESSION, session._asdict(), self._seconds)

    def log_out(self, request: Request, response: Response) -> None:
        """Forget the login. One by sign-on also ends at the gateway."""
        if self.actor(request).person.proof == "sign_on":
            self.people.end_session(self._session(request).token)
        response.delete_cookie(SESSION)

    def csrf(self, request: Request) -> str:
        """The session's CSRF token. Raises if there is no session, or its operator has been removed."""
        self.actor(request)
        return self._session(request).csrf

    def _session(self, request: Request) -> Session:
        if not (stored := self._get(request, SESSION, self._seconds)):
            raise NotLoggedInError
        return Session(**stored)

    def begin_sign_on(self, request: Request, response: Response, attempt: dict[str, str]) -> None:
        self._set(request, response, SIGN_ON, attempt, SIGN_ON_SECONDS)

    def sign_on_attempt(self, request: Request) -> Any:
        return self._get(request, SIGN_ON, SIGN_ON_SECONDS)

    def leave_notice(self, request: Request, response: Response, notice: dict[str, Any]) -> None:
        self._set(request, response, NOTICE, notice, 60)

    def notice(self, request: Request) -> Any:
        return self._get(request, NOTICE, 60)

    def _set(self, request: Request, response: Response, name: str, value: Any, seconds: float) -> None:
        secure = scheme(request) == "https"
        sealed = self._cipher.encrypt(json.dumps([name, value], ensure_ascii=False).encode(errors="replace"))
        response.set_cookie(
            name, sealed.decode().rstrip("="), max_age=int(seconds), httponly=True, secure=secure, samesite="lax"
        )

    def _get(self, request: Request, name: str, seconds: float) -> Any:
        sealed = request.cookies.get(name, "")
        padding = "=" * (-len(sealed) % 4)  # It was left off, since a cookie with `=` is quoted.
        try:
            sealed_as, value = json.loads(self._cipher.decrypt(sealed + padding, int(seconds)))
        except (InvalidToken, ValueError):
            return None
        return value if sealed_as == name else None


def _cookie_key(operator_token: str) -> bytes:
    """Slow to derive, so that a viewer cannot use their cookie to guess a short operator token."""
    return urlsafe_b64encode(hashlib.scrypt(operator_token.encode(), salt=b"kleefleet", n=2**14, r=8, p=1, dklen=32))
