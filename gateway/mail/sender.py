"""Emptying the outbox, one mail at a time."""

import asyncio
import time
from email.utils import parseaddr
from typing import Protocol

import structlog
from prometheus_client import Counter, Gauge

from gateway.mail.message import Letter, encode
from gateway.mail.outbox import MailOutbox, QueuedMail
from gateway.mail.smtp import Conversation, MailDeferredError, MailRefusedError, MailServer, MailServerDownError
from gateway.storage.db import Database
from shared.runtime.alerts import Alerts

log = structlog.get_logger()

MOST_UNCONFIRMED = 2
"""A mail that may have arrived is sent once more, and no oftener."""
DEFERRALS_BEFORE_ALERT = 5
LONGEST_WAIT_SECONDS = 60
MAILS = Counter("kleefleet_gateway_mails", "Tries to send a mail, by how they ended.", ["result"])
WAITING = Gauge("kleefleet_gateway_outbox", "Mails that wait to be sent.")


class Author(Protocol):
    """Who the mail is sent for. Each method is given the invitation's id."""

    def case_of(self, invitation: int) -> str | None:
        """The number of the case that the mail is about, or None if there is no longer a reason to send it."""

    def write(self, invitation: int) -> Letter | None:
        """The mail, with a link that is made now. None if there is no longer a reason to send it."""

    def note_refused(self, invitation: int) -> None:
        """The mail server will never take this mail."""


class Sender:
    def __init__(
        self, server: MailServer, sender: str, db: Database, outbox: MailOutbox, author: Author, alerts: Alerts
    ) -> None:
        self._server, self._sender, self._db = server, sender, db
        self._outbox, self._author, self._alerts = outbox, author, alerts
        self._failures, self._not_before = 0, 0.0

    async def send_next(self) -> bool:
        """Deals with one mail. False if none can be sent now."""
        WAITING.set(len(self._outbox))
        if time.monotonic() < self._not_before or not (mail := self._outbox.next_due()):
            return False
        if (case := self._author.case_of(mail.invitation)) is None:
            self._outbox.remove(mail.invitation)
        elif mail.unconfirmed >= MOST_UNCONFIRMED:
            self._give_up(mail, case)
        else:
            await self._try(mail, case)
        return True

    async def _try(self, mail: QueuedMail, case: str) -> None:
        conversation = Conversation(self._server)
        try:
            is_sent = await self._hand_over(conversation, mail)
        except MailServerDownError as outage:
            self._note_down(str(outage))
        except MailDeferredError as deferral:
            self._defer(mail, case, str(deferral))
        except MailRefusedError as refusal:
            self._note_refused(mail, case, str(refusal))
        else:
            self._outbox.remove(mail.invitation)
            self._note_up()
            if is_sent:  # Said only now, when a restart would not send it again.
                MAILS.labels("sent").inc()
                log.info("mail_sent", case=case, to=mail.address)
        await asyncio.to_thread(conversation.close)

    async def _hand_over(self, conversation: Conversation, mail: QueuedMail) -> bool:
        """False if the reason to send it went away meanwhile."""
        await asyncio.to_thread(conversation.begin, parseaddr(self._sender)[1], mail.address)
        with self._db.transaction():
            if not (letter := self._author.write(mail.invitation)):
                return False
            self._outbox.note_handing_over(mail)
        await self._db.sync()  # The link must work by the time that anybody has it.
        await asyncio.to_thread(conversation.send, encode(letter, self._sender, mail.address))
        return True

    def _note_down(self, why: str) -> None:
        MAILS.labels("server_down").inc()
        self._not_before = time.monotonic() + min(2 ** min(self._failures, 10), LONGEST_WAIT_SECONDS)
        self._failures += 1
        # Kept in the database, so that a gateway that keeps restarting alerts once.
        if not self._db.fact("mail_down"):
            self._db.set_fact("mail_down", 1)
            self._alerts.send(
                "mail_down",
                f"The mail server at {self._server.host}:{self._server.port} takes no mail: {why}."
                " Mail to approvers is kept, and is sent when the server takes it.",
            )

    def _note_up(self) -> None:
        self._failures = 0
        if self._db.fact("mail_down"):
            self._db.set_fact("mail_down", 0)
            log.info("mail_recovered")

    def _defer(self, mail: QueuedMail, case: str, why: str) -> None:
        MAILS.labels("deferred").inc()
        self._outbox.defer(mail)
        log.warning("mail_deferred", case=case, to=mail.address, reply=why)
        if mail.deferrals + 1 == DEFERRALS_BEFORE_ALERT:
            message = f"The mail server keeps putting off the mail to {mail.address} about case {case} ({why})."
            self._alerts.send("mail_undelivered", f"{message} The gateway goes on trying.")

    def _note_refused(self, mail: QueuedMail, case: str, why: str) -> None:
        MAILS.labels("refused").inc()
        message = f"The mail server refuses the mail to {mail.address} about case {case} ({why})."
        self._alerts.send("mail_undelivered", f"{message} Check that person's address in the directory.")
        with self._db.transaction():
            self._outbox.remove(mail.invitation)
            self._author.note_refused(mail.invitation)

    def _give_up(self, mail: QueuedMail, case: str) -> None:
        MAILS.labels("unconfirmed").inc()
        self._alerts.send(
            "mail_undelivered",
            f"The mail to {mail.address} about case {case} was sent twice, and the server's answer was lost both times."
            " It is not sent again before its next reminder. Ask that person whether it arrived.",
        )
        self._outbox.remove(mail.invitation)
