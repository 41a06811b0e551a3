"""A real SMTP server on loopback, which keeps every letter and passes none on."""

import asyncio
import email.policy
import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from email import message_from_bytes
from typing import Self

from aiosmtpd.smtp import SMTP, Envelope, Session

from shared.runtime.listener import open_listener

LINK = re.compile(r"https?://[^\s<>]+/link/[\w-]+")


@dataclass(frozen=True)
class ReceivedMail:
    """One recipient's copy of a mail."""

    at: float
    sender: str
    to: str
    subject: str
    text: str
    """The plain-text part."""

    @property
    def link(self) -> str | None:
        """The link to an approver's or a secret's page."""
        found = LINK.search(self.text)
        return found[0] if found else None


class PracticeMailServer:
    """Serves from a thread of its own, from its creation until it is left."""

    def __init__(self, port: int = 0) -> None:
        self.letters: list[ReceivedMail] = []
        self.accepts: Callable[[ReceivedMail], bool] = lambda letter: True
        """Asked about each letter before its sender gets an answer. False is a temporary refusal."""
        listener, url = open_listener(f"127.0.0.1:{port}", "the practice mail server")
        self.url = url.replace("http", "smtp", 1)
        self._loop = asyncio.new_event_loop()
        starting = self._loop.create_server(lambda: SMTP(self, hostname="localhost", loop=self._loop), sock=listener)
        self._server = self._loop.run_until_complete(starting)
        self._thread = threading.Thread(target=self._loop.run_forever, name="mail", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        asyncio.run_coroutine_threadsafe(self._hang_up(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def about(self, case_number: str) -> list[ReceivedMail]:
        """The letters that name a case, oldest first."""
        return [letter for letter in self.letters if case_number in letter.text]

    async def handle_DATA(self, server: SMTP, session: Session, envelope: Envelope) -> str:  # noqa: N802
        message = message_from_bytes(envelope.original_content or b"", policy=email.policy.default)
        body = message.get_body(("plain",))
        text = body.get_content().replace("\r\n", "\n") if body else ""
        sender, subject = str(message.get("From", "")), str(message.get("Subject", ""))
        letters = [ReceivedMail(time.time(), sender, to, subject, text) for to in envelope.rcpt_tos]
        if not all(map(self.accepts, letters)):
            return "451 Try again later"
        self.letters += letters
        return "250 OK"

    async def _hang_up(self) -> None:
        self._server.close()
        sessions = asyncio.all_tasks() - {asyncio.current_task()}
        for session in sessions:
            session.cancel()
        await asyncio.gather(*sessions, return_exceptions=True)
