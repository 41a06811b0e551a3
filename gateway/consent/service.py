"""The parts of consent wired together, and the background work of mailing, reminding and expiring."""

import asyncio
import time
from contextlib import suppress

import structlog

from gateway.consent.consents import Consents
from gateway.consent.invitations import Invitations
from gateway.consent.links import Links
from gateway.consent.vault import Vault
from gateway.errors import StorageDownError
from gateway.mail.outbox import MailOutbox
from gateway.mail.sender import Sender
from gateway.mail.smtp import MailServer
from gateway.policy.approvals import Approvals
from gateway.storage.clock import SteadyClock
from gateway.storage.journal import JournalFolder
from shared.runtime.alerts import Alerts
from shared.settings import Settings, missing

log = structlog.get_logger()

TICK_SECONDS = 1
REVIEW_SECONDS = 3600


class ConsentService:
    def __init__(
        self, settings: Settings, journals: JournalFolder, clock: SteadyClock, approvals: Approvals, alerts: Alerts
    ) -> None:
        db, mail = journals.db, settings.mail
        server = MailServer.of(mail)
        if server and not mail.sender:
            raise missing("mail.sender", "mail needs an address to come from")
        if server and not settings.console.url:
            raise missing("console.url", "the links in mail to approvers start with it")
        self._db, self._retention_days = db, settings.gateway.retention_days
        self._outbox = MailOutbox(db, clock, mail.per_hour)
        self._invitations = Invitations(db, clock, self._outbox, settings)
        self.consents = Consents(journals, clock, approvals, self._invitations, alerts)
        self.vault = Vault(journals, clock, self._invitations, alerts)
        self.links = Links(self._invitations, self.consents, self.vault, settings.console.url or "")
        self._sender = Sender(server, mail.sender or "", db, self._outbox, self.links, alerts) if server else None
        self._next_review = 0.0

    async def run(self) -> None:
        """Works until it is cancelled."""
        while True:
            self._outbox.filled.clear()
            try:
                if await self.work_once():
                    await asyncio.sleep(0)
                    continue
            except StorageDownError:
                pass  # The gateway's watch on its storage alerts about this.
            except Exception:
                log.exception("consent_failed")  # Were this task to end, nobody would be mailed again.
            with suppress(TimeoutError):
                async with asyncio.timeout(TICK_SECONDS):
                    await self._outbox.filled.wait()

    async def work_once(self) -> bool:
        """Expires and reminds what is due, and deals with one mail. False if there was none."""
        self._keep_house()
        return self._sender is not None and await self._sender.send_next()

    def _keep_house(self) -> None:
        self.consents.close_ended()
        self.vault.close_ended()
        self._invitations.remind()
        if time.monotonic() >= self._next_review:
            with self._db.transaction():
                self.vault.prune(self._retention_days)
                self.consents.prune()
                self._invitations.prune()
            self.consents.resume()
            self._next_review = time.monotonic() + REVIEW_SECONDS
