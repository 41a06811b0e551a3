"""Choosing among the configured servers, and keeping connections to them. No other host is ever contacted."""

import math
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from gateway.directory.errors import (
    AnswerLostError,
    DirectoryDownError,
    DirectoryRefusedError,
    ReferredError,
    ServerFailedError,
)
from gateway.directory.session import Login, LoginRefusedError, Session
from shared import network
from shared.errors import SetupError
from shared.settings import missing
from shared.settings.directory import DirectorySettings, server_urls
from shared.settings.secrets import reveal

Result = TypeVar("Result")

REPLICATION_SECONDS = 15 * 60
"""For this long after a write, only the server that took it is asked about the entry."""
REFUSED_LOGIN_SECONDS = 5 * 60
"""For this long a refused password is not tried again, so that the fleet does not lock its own account."""
IDLE_SECONDS = 120
"""A firewall may have dropped an older connection in silence, which would cost a whole timeout."""
MOST_IDLE = 4


def _login(settings: DirectorySettings) -> Login:
    if not settings.user:
        raise missing("directory.user", "the directory needs an account to bind as")
    if not settings.password:
        raise missing("directory.password", "the directory needs the bind account's password")
    try:
        tls = network.tls_context(only=settings.ca_file)
    except OSError as error:
        raise SetupError(f"directory.ca_file: cannot use {settings.ca_file} as PEM: {error.strerror}") from None
    password = reveal(settings.password, "directory.password")
    return Login(settings.user, password, tls, may_be_clear_on_loopback=not settings.ca_file)


class Servers:
    def __init__(self, settings: DirectorySettings) -> None:
        self.urls = server_urls(settings.url or "")
        self._login, self._seconds = _login(settings), settings.timeout_seconds
        self._lock = threading.Lock()
        self._preferred = self.urls[0]
        self._idle: dict[str, list[tuple[Session, float]]] = {url: [] for url in self.urls}
        self._written: dict[str, tuple[str, float]] = {}
        self._refusal, self._refused_until = "", 0.0

    def run(self, work: Callable[[Session], Result], *, about: str = "", deadline: float = math.inf) -> Result:
        """Does the work on the first server that can. `about` names what it changes, or reads to prove a change."""
        failures, referrals = [], []
        for url in self._choices(about):
            try:
                result = self._run_on(url, work, about, deadline)
            except ServerFailedError as error:
                failures.append(str(error))
            except ReferredError as error:
                referrals.append(str(error))
            else:
                self._preferred = url
                return result
        if failures:
            raise DirectoryDownError(f"the directory cannot be reached: {'; '.join(failures)}", wait=5)
        raise DirectoryRefusedError(f"{referrals[0]}, and referrals are not followed: add that server to directory.url")

    def connect(self, url: str) -> Session:
        if time.monotonic() < self._refused_until:
            raise LoginRefusedError(self._refusal, wait=60)
        try:
            return Session(url, self._login, self._seconds)
        except LoginRefusedError as error:
            self._refusal, self._refused_until = str(error), time.monotonic() + REFUSED_LOGIN_SECONDS
            raise

    def close(self) -> None:
        for url in self.urls:
            while session := self._take_idle(url):
                session.close()

    def _choices(self, about: str) -> list[str]:
        url, until = self._written.get(about, ("", 0.0))
        if time.monotonic() < until:
            return [url]
        return sorted(self.urls, key=lambda each: each != self._preferred)

    def _run_on(self, url: str, work: Callable[[Session], Result], about: str, deadline: float) -> Result:
        if session := self._take_idle(url):
            try:
                return self._use(session, work, about, deadline)
            except ServerFailedError:
                pass  # The server may only have closed an idle connection.
        return self._use(self.connect(url), work, about, deadline)

    def _use(self, session: Session, work: Callable[[Session], Result], about: str, deadline: float) -> Result:
        session.has_written, session.deadline = False, deadline
        try:
            result = work(session)
        except BaseException as error:
            session.close()
            self._note_write(session, about)
            if session.has_written and isinstance(error, ServerFailedError | ReferredError):
                raise AnswerLostError(str(error)) from None
            raise
        self._note_write(session, about)
        self._keep_idle(session)
        return result

    def _note_write(self, session: Session, about: str) -> None:
        if session.has_written:
            with self._lock:
                now = time.monotonic()
                recent = {name: write for name, write in self._written.items() if write[1] > now}
                self._written = recent | {about: (session.url, now + REPLICATION_SECONDS)}

    def _take_idle(self, url: str) -> Session | None:
        with self._lock:
            while self._idle[url]:
                session, since = self._idle[url].pop()
                if time.monotonic() - since < IDLE_SECONDS:
                    return session
                session.close()
        return None

    def _keep_idle(self, session: Session) -> None:
        with self._lock:
            if len(self._idle[session.url]) < MOST_IDLE:
                self._idle[session.url].append((session, time.monotonic()))
                return
        session.close()
