"""What a mailed link does when it is opened or posted to, and the mail that carries it."""

import re

from gateway.consent.consents import Consents
from gateway.consent.invitations import Invitation, Invitations
from gateway.consent.letters import letter_for
from gateway.consent.vault import Vault
from gateway.consent.views import LINK_PATH, MOST_REASON, TOKEN, LinkAnswer, LinkView
from gateway.errors import RequestRefusedError
from gateway.mail.message import Letter, one_line


class Links:
    def __init__(self, invitations: Invitations, consents: Consents, vault: Vault, console_url: str) -> None:
        self._invitations, self._consents, self._vault = invitations, consents, vault
        self._start = console_url.rstrip("/") + LINK_PATH

    def open(self, token: str) -> LinkView:
        """Changes nothing, because mail scanners open links."""
        return self._view(self._invitation(token))

    async def post(self, token: str, answer: LinkAnswer) -> LinkView:
        invitation = self._invitation(token)
        if invitation.kind == "secret":
            return await self._vault.reveal(invitation)
        if answer.decision is None:
            return self._view(invitation)
        # The reason is written on the case, where no link may go, even one that is pasted by mistake.
        reason = one_line(re.sub(TOKEN, "…", answer.reason), MOST_REASON)
        return await self._consents.decide(invitation, approve=answer.decision == "approve", reason=reason)

    def case_of(self, invitation: int) -> str | None:
        view = self._view(self._invitations.get(invitation))
        return view.case if view.state == "open" else None

    def write(self, invitation: int) -> Letter | None:
        invited = self._invitations.get(invitation)
        if self._view(invited).state != "open":
            return None
        if not self._invitations.was_mailed(invitation):
            self._keeper(invited).restart_time(invited)
        link = self._start + self._invitations.new_token(invitation)
        return letter_for(self._view(invited), link, is_reminder=invited.reminders > 0)

    def note_refused(self, invitation: int) -> None:
        invited = self._invitations.get(invitation)
        self._keeper(invited).note_undeliverable(invited)

    def _view(self, invitation: Invitation) -> LinkView:
        return self._keeper(invitation).view(invitation)

    def _keeper(self, invitation: Invitation) -> Consents | Vault:
        return self._vault if invitation.kind == "secret" else self._consents

    def _invitation(self, token: str) -> Invitation:
        if not (invitation := self._invitations.by_token(token)):
            raise RequestRefusedError(404, "not_found", "there is no such link")
        return invitation
