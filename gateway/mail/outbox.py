"""The mail that is still to be sent, and the count of what each person was sent lately. Both survive a crash."""

import asyncio
from typing import NamedTuple

from gateway.storage.clock import SteadyClock
from gateway.storage.db import Database

HOUR = 3600
FIRST_DEFERRAL_SECONDS, LONGEST_DEFERRAL_SECONDS = 30, 1800


class QueuedMail(NamedTuple):
    invitation: int
    address: str
    deferrals: int
    unconfirmed: int


class MailOutbox:
    """An invitation has one mail here at most, so an outage never piles reminders up."""

    def __init__(self, db: Database, clock: SteadyClock, per_hour: int) -> None:
        self._db, self._clock, self._per_hour = db, clock, per_hour
        self.filled = asyncio.Event()

    def __len__(self) -> int:
        return int(self._db.run("SELECT count(*) FROM outbox").fetchall()[0][0])

    def holds(self, invitation: int) -> bool:
        return self._db.one("SELECT 1 FROM outbox WHERE invitation = ?", invitation) is not None

    def add(self, invitation: int, address: str) -> None:
        statement = "INSERT OR IGNORE INTO outbox (invitation, address, due) VALUES (?, ?, ?)"
        self._db.run(statement, invitation, address, self._clock.now())
        self.filled.set()

    def next_due(self) -> QueuedMail | None:
        """The mail that has waited longest, of those whose recipient has not had the hour's share."""
        now = self._clock.now()
        row = self._db.one(
            "SELECT invitation, address, deferrals, unconfirmed FROM outbox WHERE due <= ?"
            " AND (SELECT count(*) FROM mailed WHERE mailed.address = lower(outbox.address) AND at > ?) < ?"
            " ORDER BY due, invitation LIMIT 1",
            *(now, now - HOUR, self._per_hour),
        )
        return QueuedMail(*row) if row else None

    def note_handing_over(self, mail: QueuedMail) -> None:
        """Comes before the server is given the mail, so that a crash at any later moment still counts it."""
        now = self._clock.now()
        self._db.run("UPDATE outbox SET unconfirmed = unconfirmed + 1 WHERE invitation = ?", mail.invitation)
        self._db.run("DELETE FROM mailed WHERE at <= ?", now - HOUR)
        self._db.run("INSERT INTO mailed VALUES (lower(?), ?)", mail.address, now)

    def defer(self, mail: QueuedMail) -> None:
        """The server has said that it did not take the mail, so this try leaves no doubt."""
        seconds = min(FIRST_DEFERRAL_SECONDS * 2 ** min(mail.deferrals, 10), LONGEST_DEFERRAL_SECONDS)
        self._db.run(
            "UPDATE outbox SET due = ?, deferrals = deferrals + 1, unconfirmed = ? WHERE invitation = ?",
            *(self._clock.now() + seconds, mail.unconfirmed, mail.invitation),
        )

    def remove(self, invitation: int) -> None:
        self._db.run("DELETE FROM outbox WHERE invitation = ?", invitation)
