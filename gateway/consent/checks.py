"""What `doctor` asks of the mail server, and of the address that mailed links start with. Nothing is sent."""

from contextlib import closing
from urllib.parse import urlsplit

import httpx

from gateway.consent.views import LINK_PATH
from gateway.findings import Finding
from gateway.mail.smtp import Conversation, MailServer, MailServerDownError
from shared import network
from shared.errors import SetupError
from shared.network.proxies import is_loopback
from shared.settings import Settings, variable

PAGE_SECONDS = 5
PUBLISH = f"Start the console, and publish its {LINK_PATH} there, as docs/approvers.md says."


def check_mail(settings: Settings) -> list[Finding]:
    try:
        server = MailServer.of(settings.mail)
    except SetupError as error:
        return [Finding(grade="fail", found=str(error))]
    if server is None:
        found = "There is no mail server, so an operator decides every approval, and no password can be delivered."
        return [Finding(grade="warn", found=found, remedy=f"Give the gateway {variable('mail.url')}.")]
    findings = [_check_server(server)]
    if not settings.mail.sender:
        findings.append(_unset("mail.sender", "Mail has no address to come from."))
    return [*findings, _check_links(settings.console.url, server)]


def _check_server(server: MailServer) -> Finding:
    place = f"{server.host}:{server.port}"
    try:
        with closing(Conversation(server)) as conversation:
            is_encrypted = conversation.greet()
    except MailServerDownError as error:
        remedy = "Check mail.url, its login and mail.ca_file."
        return Finding(grade="fail", found=f"{place} cannot be used: {error}.", remedy=remedy)
    tls = "over TLS" if is_encrypted else "on loopback without TLS"
    login = "and accepts the login" if server.user else "and no login is set"
    return Finding(grade="ok", found=f"{place} answers {tls}, {login}. No mail was sent.")


def _check_links(url: str | None, server: MailServer) -> Finding:
    """Only warns of a page that does not answer, since approvers may reach an address that this machine cannot."""
    if not url:
        return _unset("console.url", "Mailed links have no address to start with.")
    if is_loopback(urlsplit(url).hostname or "") and not is_loopback(server.host):
        remedy = f"Set {variable('console.url')} to the address at which approvers reach the console."
        return Finding(grade="warn", found=f"Links start with {url}, which opens only on this machine.", remedy=remedy)
    try:
        page = httpx.get(f"{url}{LINK_PATH}doctor", timeout=PAGE_SECONDS, **network.http_options(url))
    except httpx.HTTPError as error:
        found = f"Links start with {url}, which cannot be opened from here: {str(error) or type(error).__name__}."
        return Finding(grade="warn", found=found, remedy=PUBLISH)
    # The console answers a link that is none with a page of its own, unlike a proxy that lacks the path.
    if page.status_code != httpx.codes.NOT_FOUND or "Kleefleet-Links" not in page.headers:
        found = f"Links start with {url}, which answers HTTP {page.status_code} and not with the approvers' pages."
        return Finding(grade="warn", found=found, remedy=PUBLISH)
    return Finding(grade="ok", found=f"Links start with {url}, which serves the approvers' pages.")


def _unset(setting: str, found: str) -> Finding:
    return Finding(grade="fail", found=found, remedy=f"Give the gateway {variable(setting)}.")
