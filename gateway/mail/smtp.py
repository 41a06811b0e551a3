"""One conversation with the mail server. Every call blocks, and errors say what the sender should do next."""

import smtplib
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from shared import network
from shared.errors import SetupError
from shared.network.proxies import is_loopback
from shared.settings.mail import MailSettings
from shared.settings.secrets import reveal

TIMEOUT_SECONDS = 20
LOGIN_REQUIRED = 530
CLOSING = 421


class MailServerDownError(Exception):
    """No mail can be sent at present, whoever it is for."""


class MailDeferredError(Exception):
    """The server did not take this mail, and may take it later."""


class MailRefusedError(Exception):
    """The server will never take this mail."""


@dataclass(frozen=True)
class MailServer:
    host: str
    port: int
    is_tls_at_once: bool
    tls: ssl.SSLContext
    has_ca_file: bool
    user: str
    password: str = field(repr=False)

    @classmethod
    def of(cls, settings: MailSettings) -> "MailServer | None":
        """None if no mail server is configured."""
        if not settings.url:
            return None
        parts = urlsplit(settings.url.get_secret_value())
        is_smtps = parts.scheme == "smtps"
        user = unquote(parts.username or "")
        password = reveal(settings.password, "mail.password") if settings.password else unquote(parts.password or "")
        if bool(user) != bool(password) or not (user + password).isascii():
            raise SetupError("mail.url: a login needs both a user and a password, in ASCII")
        try:
            tls = network.tls_context(only=settings.ca_file)
        except OSError as error:
            raise SetupError(f"mail.ca_file: cannot read certificates from {settings.ca_file}: {error}") from None
        port = parts.port or (465 if is_smtps else 587)
        return cls(parts.hostname or "", port, is_smtps, tls, bool(settings.ca_file), user, password)


class Conversation:
    """The sending of one mail, in two steps. After `begin` alone, nothing can have been delivered."""

    def __init__(self, server: MailServer) -> None:
        self._server = server
        self._smtp: smtplib.SMTP | None = None

    def greet(self) -> bool:
        """Connects and logs in, and begins no mail. Says whether the connection is encrypted."""
        with _as_outage():
            return isinstance(self._connect().sock, ssl.SSLSocket)

    def begin(self, sender: str, recipient: str) -> None:
        with _as_outage():
            smtp = self._connect()
            code, text = smtp.mail(sender)
            if code != 250:
                raise MailServerDownError(f"it answers the sender's address with {_reply(code, text)}")
            _check(*smtp.rcpt(recipient))

    def send(self, message: bytes) -> None:
        """After MailServerDownError, nobody knows whether the mail was delivered."""
        assert self._smtp
        with _as_outage():
            try:
                code, _ = self._smtp.data(message)
            except smtplib.SMTPDataError as refusal:
                code = refusal.smtp_code
        # A content filter may quote the link that it objects to, so the words of this reply are never repeated.
        if code >= 500:
            raise MailRefusedError(f"{code}, about the mail's content")
        if code != 250:
            raise MailDeferredError(f"{code}, about the mail's content")

    def close(self) -> None:
        if self._smtp:
            with suppress(OSError):
                self._smtp.quit()
            self._smtp.close()

    def _connect(self) -> smtplib.SMTP:
        server, own_name = self._server, socket.gethostname()
        if server.is_tls_at_once:
            self._smtp = smtplib.SMTP_SSL(
                server.host, server.port, own_name, timeout=TIMEOUT_SECONDS, context=server.tls
            )
        else:
            self._smtp = smtplib.SMTP(server.host, server.port, own_name, TIMEOUT_SECONDS)
            self._secure(self._smtp)
        self._smtp.ehlo_or_helo_if_needed()
        if server.user:
            self._smtp.login(server.user, server.password)
        return self._smtp

    def _secure(self, smtp: smtplib.SMTP) -> None:
        server = self._server
        smtp.ehlo_or_helo_if_needed()
        is_offered = smtp.has_extn("starttls")
        # A relay on loopback often offers a certificate for another name, so there TLS is used only if it is wanted.
        is_wanted = bool(server.user) or server.has_ca_file
        if is_loopback(server.host) and not (is_offered and is_wanted):
            return
        if not is_offered:
            raise MailServerDownError("it does not offer STARTTLS, and only loopback may go without TLS")
        smtp.starttls(context=server.tls)


@contextmanager
def _as_outage() -> Iterator[None]:
    try:
        yield
    except smtplib.SMTPAuthenticationError as error:
        raise MailServerDownError(f"it refuses the login ({error.smtp_code})") from None
    except ssl.SSLCertVerificationError as error:
        raise MailServerDownError(f"its certificate is not trusted: {error.verify_message}; see mail.ca_file") from None
    except OSError as error:  # Every error of smtplib is one.
        raise MailServerDownError(str(error)[:200] or type(error).__name__) from None


def _check(code: int, text: bytes) -> None:
    if code in (LOGIN_REQUIRED, CLOSING):
        raise MailServerDownError(_reply(code, text))
    if code >= 500:
        raise MailRefusedError(_reply(code, text))
    if code not in (250, 251):
        raise MailDeferredError(_reply(code, text))


def _reply(code: int, text: bytes) -> str:
    return f"{code} {' '.join(text.decode(errors='replace').split())[:200]}"
