"""A real SMTP server on loopback, which a test can stop, secure, and have refuse or stall."""

import asyncio
import re
import ssl
from email import message_from_bytes, policy

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from shared.runtime.listener import free_port

LOGIN = (b"mesa@example.org", b"p@ss word/1")


def link_in(mail):
    (link,) = re.findall(r"\w+://\S+", mail.get_body(("plain",)).get_content())
    return link


def token_in(mail):
    return link_in(mail).rpartition("/")[2]


class MailServer:
    def __init__(self):
        self.port, self.mails = free_port(), []
        self.replies = {}
        """The reply to RCPT, by address."""
        self.content_reply = "250 OK"
        self.stall_at = None
        """`recipient` or `content`: the step whose reply is held back."""
        self.stalls = 0
        self._controller = None

    def start(self, certificate=None, *, at_once=False, login=False):
        options = {}
        if certificate:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            certificate.configure_cert(context)
            options = {"ssl_context": context} if at_once else {"tls_context": context, "require_starttls": True}
        if login:
            options |= {"authenticator": self._check_login, "auth_require_tls": not at_once}
        self._needs_login = login
        self._controller = Controller(self, "127.0.0.1", self.port, ready_timeout=30, server_hostname="test", **options)
        self._controller.start()
        return self

    def stop(self):
        self.stall_at = None
        if self._controller:
            self._controller.stop()
        self._controller = None

    def to(self, account):
        return [mail for mail in self.mails if mail["To"].startswith(f"{account}@")]

    def _check_login(self, _server, _session, _envelope, _mechanism, given):
        return AuthResult(success=(given.login, given.password) == LOGIN, handled=False)

    async def _stall(self, step):
        self.stalls += self.stall_at == step
        while self.stall_at == step:
            await asyncio.sleep(0.01)

    async def handle_RCPT(self, _server, session, envelope, address, _options):  # noqa: N802
        await self._stall("recipient")
        if self._needs_login and not session.authenticated:
            return "530 Authentication required"
        envelope.rcpt_tos.append(address)
        return self.replies.get(address, "250 OK")

    async def handle_DATA(self, _server, _session, envelope):  # noqa: N802
        mail = message_from_bytes(envelope.content, policy=policy.default)
        if self.content_reply.startswith("250"):
            self.mails.append(mail)
        await self._stall("content")
        return self.content_reply.format(link=link_in(mail))
