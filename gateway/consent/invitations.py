"""Invitations: each asks one person for one thing, by a mailed link of which only a hash is kept."""

import json
import secrets
import sqlite3
from datetime import UTC, datetime
from typing import NamedTuple

from gateway.canonical import sha256
from gateway.consent.terms import Approver
from gateway.consent.views import InvitationState, LinkKind
from gateway.mail.message import is_address
from gateway.mail.outbox import MailOutbox
from gateway.storage.clock import SteadyClock
from gateway.storage.db import Database
from shared.settings import Settings

TOKEN_BYTES = 24


class Invitation(NamedTuple):
    id: int
    kind: LinkKind
    about: str
    """The id of the approval or the secret."""
    person: Approver
    stage: int
    covers: tuple[int, ...]
    state: InvitationState
    reminders: int


class Invitations:
    def __init__(self, db: Database, clock: SteadyClock, outbox: MailOutbox, settings: Settings) -> None:
        self._db, self._clock, self._outbox = db, clock, outbox
        self._zone, self._reminders = settings.timezone, settings.mail.reminders
        self.has_mail = bool(settings.mail.url)
        self.seconds = settings.gateway.approval_hours * 3600
        """How long an invitation lasts. Its reminders are spread evenly over that time."""

    def local_time(self, at: float) -> datetime:
        """The records' time `at`, as people at the desk read it."""
        return datetime.fromtimestamp(self._clock.date(at), UTC).astimezone(self._zone)

    def can_mail(self, person: Approver) -> bool:
        return self.has_mail and is_address(person.address)

    def invite(
        self, kind: LinkKind, about: str, person: Approver, stage: int = 0, covers: tuple[int, ...] = ()
    ) -> None:
        added = self._db.run(
            "INSERT INTO invitations (kind, about, person, stage, covers, state, remind_at)"
            " VALUES (?, ?, ?, ?, ?, 'open', ?)",
            *(kind, about, person.model_dump_json(), stage, json.dumps(covers), self._next_reminder()),
        )
        assert added.lastrowid
        self._outbox.add(added.lastrowid, person.address)

    def get(self, id: int) -> Invitation:
        return _invitation(self._db.run("SELECT * FROM invitations WHERE id = ?", id).fetchall()[0])

    def about(self, about: str, state: InvitationState) -> list[Invitation]:
        rows = self._db.run("SELECT * FROM invitations WHERE about = ? AND state = ?", about, state)
        return [_invitation(row) for row in rows.fetchall()]

    def close(self, id: int, state: InvitationState) -> None:
        self._db.run("UPDATE invitations SET state = ? WHERE id = ? AND state = 'open'", state, id)
        self._outbox.remove(id)

    def close_all(self, about: str, state: InvitationState) -> None:
        for invitation in self.about(about, "open"):
            self.close(invitation.id, state)

    def was_mailed(self, id: int) -> bool:
        return self._db.one("SELECT 1 FROM links WHERE invitation = ?", id) is not None

    def unmailed(self, kind: LinkKind) -> list[Invitation]:
        """The open invitations whose first mail the server has not taken yet."""
        statement = (
            "SELECT invitations.* FROM outbox JOIN invitations ON id = invitation WHERE kind = ? AND NOT reminders"
        )
        return [_invitation(row) for row in self._db.run(statement, kind).fetchall()]

    def new_token(self, id: int) -> str:
        """One more link to the invitation. Those of earlier mails go on working."""
        if not self.was_mailed(id):
            self._db.run("UPDATE invitations SET remind_at = ? WHERE id = ?", self._next_reminder(), id)
        token = secrets.token_hex(TOKEN_BYTES)
        self._db.run("INSERT INTO links VALUES (?, ?)", _hash(token), id)
        return token

    def by_token(self, token: str) -> Invitation | None:
        row = self._db.one("SELECT invitation FROM links WHERE hash = ?", _hash(token))
        return self.get(row[0]) if row else None

    def remind(self) -> None:
        """Queues the reminders that are due. After a long downtime that is one for each person, and not all missed."""
        statement = "SELECT * FROM invitations WHERE state = 'open' AND remind_at <= ? AND reminders < ?"
        for due in map(_invitation, self._db.run(statement, self._clock.now(), self._reminders).fetchall()):
            is_first_mail_out = not self._outbox.holds(due.id)
            with self._db.transaction():
                self._db.run(
                    "UPDATE invitations SET reminders = reminders + ?, remind_at = ? WHERE id = ?",
                    *(is_first_mail_out, self._next_reminder(), due.id),
                )
                self._outbox.add(due.id, due.person.address)

    def prune(self) -> None:
        """Removes what belongs to an approval or a secret that is no longer kept."""
        kept = "SELECT approval FROM consents UNION ALL SELECT id FROM secrets"
        with self._db.transaction():
            self._db.run(f"DELETE FROM invitations WHERE about NOT IN ({kept})")
            for table in ("links", "outbox"):
                self._db.run(f"DELETE FROM {table} WHERE invitation NOT IN (SELECT id FROM invitations)")

    def _next_reminder(self) -> float:
        return self._clock.now() + self.seconds / (self._reminders + 1)


def _hash(token: str) -> str:
    return sha256(token.encode(errors="replace"))


def _invitation(row: sqlite3.Row) -> Invitation:
    person, covers = Approver.model_validate_json(row["person"]), tuple(json.loads(row["covers"]))
    return Invitation(
        row["id"], row["kind"], row["about"], person, row["stage"], covers, row["state"], row["reminders"]
    )
