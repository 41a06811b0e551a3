"""New passwords: kept encrypted, offered by a link to one person, shown once, and then erased."""

import asyncio
import secrets
import sqlite3
from contextlib import suppress
from typing import Literal, NamedTuple

import structlog
from cryptography.fernet import Fernet, InvalidToken

from gateway.consent.invitations import Invitation, Invitations
from gateway.consent.journals import journalled
from gateway.consent.terms import Approver, PlanSummary
from gateway.consent.views import InvitationState, LinkView
from gateway.errors import InvalidCallError, StorageDownError
from gateway.storage.clock import SteadyClock
from gateway.storage.db import private_folder
from gateway.storage.journal import JournalFolder
from gateway.storage.syncs import fsync
from shared.locales.explanations import Explanation
from shared.runtime.alerts import Alerts
from shared.runtime.private_files import write_private

log = structlog.get_logger()

SecretState = Literal[
    "expected",  # A fix that sets a password is about to run.
    "kept",  # The password is made. The directory may have it, and that is not proved yet.
    "offered",
    "shown",
    "replaced",
    "expired",
]
LIVE = "state IN ('expected', 'kept', 'offered')"


class Secret(NamedTuple):
    id: str
    account: str
    recipient: Approver
    summary: PlanSummary
    state: SecretState
    sealed: bytes | None
    expires: float


class Vault:
    """Its calls come in this order: `cannot_reach`, `expect`, `keep`, `offer`, `reveal`."""

    def __init__(self, journals: JournalFolder, clock: SteadyClock, invitations: Invitations, alerts: Alerts) -> None:
        self._journals, self._db, self._clock = journals, journals.db, clock
        self._invitations, self._alerts = invitations, alerts
        self._keys = private_folder(self._db.folder / "secrets")

    def cannot_reach(self, recipient: Approver | None, language: str = "en") -> str | None:
        """Why a new password could not be delivered to this person, or None if it could."""
        if recipient is None:
            return Explanation("no_manager").text(language)
        if not self._invitations.has_mail:
            return Explanation("no_mail").text(language)
        if not self._invitations.can_mail(recipient):
            return Explanation("no_address", person=recipient.label).text(language)
        return None

    def expect(self, account: str, recipient: Approver, summary: PlanSummary) -> None:
        """Says who receives the password that is about to be made for this account."""
        if problem := self.cannot_reach(recipient, summary.language):
            raise InvalidCallError(problem)
        with self._db.transaction():
            self._db.run("DELETE FROM secrets WHERE account = ? AND state = 'expected'", account.lower())
            self._db.run(
                "INSERT INTO secrets VALUES (?, ?, ?, ?, 'expected', NULL, ?)",
                *(secrets.token_hex(16), account.lower(), recipient.model_dump_json(), summary.model_dump_json()),
                self._clock.now() + self._invitations.seconds,
            )

    async def keep(self, account: str, password: str) -> None:
        """Returns once the password is on the disk, encrypted. Only then may the directory be given it."""
        secret = self._newest(account, "state = 'expected'")
        if not secret:
            raise InvalidCallError("nobody is named to receive the new password, so none is set")
        key = Fernet.generate_key()
        await asyncio.to_thread(self._write_key, secret.id, key)
        sealed = Fernet(key).encrypt(password.encode())
        if not self._db.run("UPDATE secrets SET state = 'kept', sealed = ? WHERE id = ?", sealed, secret.id).rowcount:
            raise InvalidCallError("another request is setting this account's password, so this one sets none")
        await self._db.sync()

    async def offer(self, account: str, case: str) -> Approver | None:
        """Has the password that this case set offered, unless it was, and gives its recipient. Call it on a proof.

        None means that the password has reached nobody, and no longer can.
        """
        secret = self._newest(account, "state != 'expected' AND json_extract(summary, '$.case') = ?", case)
        if not secret or secret.state not in ("kept", "offered", "shown"):
            return None
        if secret.state != "shown" and secret.expires <= self._clock.now():
            return None
        if secret.state == "kept":
            facts = {"account": secret.account, "to": secret.recipient.model_dump()}
            with journalled(self._journals, secret.summary.case, "PasswordOffered", **facts) as journal:
                self._replace_older(secret)
                expires = self._clock.now() + self._invitations.seconds
                self._db.run("UPDATE secrets SET state = 'offered', expires = ? WHERE id = ?", expires, secret.id)
                self._invitations.invite("secret", secret.id, secret.recipient)
            await journal.sync()
        return secret.recipient

    def view(self, invitation: Invitation) -> LinkView:
        """What the invitation's link shows now, which is never the password."""
        secret, person = self._get(invitation.about), invitation.person
        has_expired = invitation.state == "open" and secret.expires <= self._clock.now()
        state: InvitationState = "expired" if has_expired else invitation.state
        summary = secret.summary
        bare = LinkView(
            kind="secret", state=state, case=summary.case, language=person.language, desk_language=summary.language
        )
        if state != "open":
            return bare
        expires = self._invitations.local_time(secret.expires)
        shown = {"person": person.name, "summary": summary, "account": secret.account, "expires": expires}
        return bare.model_copy(update=shown)

    async def reveal(self, invitation: Invitation) -> LinkView:
        """Gives the password if the link is still good. It is erased before it is given, so it is never given twice."""
        view = self.view(invitation)
        if view.state != "open":
            return view
        secret = self._get(invitation.about)
        if (password := self._open(secret)) is None:
            self._lose(secret, "its key is missing from the gateway's folder")
            return self.view(self._invitations.get(invitation.id))
        facts = {"account": secret.account, "to": secret.recipient.model_dump()}
        with journalled(self._journals, view.case, "PasswordShown", **facts) as journal:
            self._end(secret, "shown", "used")
        await journal.sync()
        self.erase_spent_keys()
        log.info("password_shown", case=view.case, account=secret.account, to=secret.recipient.account)
        return view.model_copy(update={"state": "used", "result": "shown", "secret": password})

    def restart_time(self, invitation: Invitation) -> None:
        """Gives the recipient their whole time, however long their mail had to wait."""
        expires = self._clock.now() + self._invitations.seconds
        self._db.run("UPDATE secrets SET expires = ? WHERE id = ?", expires, invitation.about)

    def note_undeliverable(self, invitation: Invitation) -> None:
        """A refused reminder ends nothing, since the first mail's link still works."""
        secret = self._get(invitation.about)
        if secret.state == "offered" and not invitation.reminders:
            self._lose(secret, f"no mail can reach {secret.recipient.label}")

    def close_ended(self) -> None:
        """Erases the passwords that nobody fetched in time, and alerts about each."""
        rows = self._db.run(f"SELECT * FROM secrets WHERE {LIVE} AND expires <= ?", self._clock.now()).fetchall()
        unmailed = {each.about: each for each in self._invitations.unmailed("secret")} if rows else {}
        for secret in map(_secret, rows):
            if secret.id in unmailed:
                self.restart_time(unmailed[secret.id])  # The account has this password, so an outage must not lose it.
            elif secret.state == "expected":
                self._db.run("DELETE FROM secrets WHERE id = ?", secret.id)
            elif secret.state == "kept":
                self._lose(secret, "the fix that was to set it was never proved")
            else:
                self._lose(secret, f"{secret.recipient.label} did not fetch it in time")
        self.erase_spent_keys()

    def erase_spent_keys(self) -> None:
        """Deletes the key of every password that has ended, also where a crash came in between."""
        with suppress(FileNotFoundError):
            for path in self._keys.iterdir():
                is_draft = path.name.startswith(".")
                if not is_draft and not self._db.one(f"SELECT 1 FROM secrets WHERE id = ? AND {LIVE}", path.name):
                    path.unlink()

    def prune(self, days: float) -> None:
        self._db.run(f"DELETE FROM secrets WHERE NOT {LIVE} AND expires < ?", self._clock.now() - days * 86_400)

    def _replace_older(self, newest: Secret) -> None:
        statement = (
            "SELECT * FROM secrets WHERE account = ? AND state IN ('kept', 'offered')"
            " AND rowid < (SELECT rowid FROM secrets WHERE id = ?)"
        )
        for row in self._db.run(statement, newest.account, newest.id).fetchall():
            self._end(_secret(row), "replaced", "withdrawn")

    def _lose(self, secret: Secret, why: str) -> None:
        self._alerts.send(
            "password_undelivered",
            f"The new password of {secret.account} (case {secret.summary.case}) has reached nobody, because {why}."
            " It is erased. That person may be unable to log in until the password is reset again.",
        )
        with self._db.transaction():
            self._end(secret, "expired", "expired")

    def _end(self, secret: Secret, state: SecretState, link_state: InvitationState) -> None:
        self._db.run("UPDATE secrets SET state = ?, sealed = NULL WHERE id = ?", state, secret.id)
        self._invitations.close_all(secret.id, link_state)

    def _write_key(self, id: str, key: bytes) -> None:
        try:
            write_private(self._keys / id, key)
        except OSError as error:
            raise StorageDownError(f"the new password cannot be kept: {error.strerror}") from None
        fsync(self._keys)

    def _open(self, secret: Secret) -> str | None:
        try:
            return Fernet((self._keys / secret.id).read_bytes()).decrypt(secret.sealed or b"").decode()
        except (FileNotFoundError, InvalidToken, ValueError):
            return None

    def _newest(self, account: str, condition: str, *values: str) -> Secret | None:
        statement = f"SELECT * FROM secrets WHERE account = ? AND {condition} ORDER BY rowid DESC LIMIT 1"
        row = self._db.one(statement, account.lower(), *values)
        return _secret(row) if row else None

    def _get(self, id: str) -> Secret:
        return _secret(self._db.run("SELECT * FROM secrets WHERE id = ?", id).fetchall()[0])


def _secret(row: sqlite3.Row) -> Secret:
    recipient, summary = Approver.model_validate_json(row["recipient"]), PlanSummary.model_validate_json(row["summary"])
    return Secret(row["id"], row["account"], recipient, summary, row["state"], row["sealed"], row["expires"])
