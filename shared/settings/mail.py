"""The `[mail]` table. Only the gateway sends mail, and only it needs these."""

import re
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr

from shared.toml_file import StrictConfig

_ADDRESS = r"[\w.+-]+@[A-Za-z0-9.-]+"
_SENDER = re.compile(rf'(?a:{_ADDRESS})|(?:[\w ]*|"[^"\r\n]*" *)<(?a:{_ADDRESS})>')


def _mail_url(url: SecretStr) -> SecretStr:
    try:
        parts = urlsplit(url.get_secret_value())
        has_more = parts.path.strip("/") or parts.query or parts.fragment
        is_valid = parts.scheme in ("smtp", "smtps") and parts.hostname and parts.port != 0 and not has_more
    except ValueError:  # Its message may quote the password.
        is_valid = False
    if not is_valid:
        raise ValueError("must be smtp://HOST:PORT or smtps://HOST:PORT, with an optional, %-encoded USER:PASSWORD@")
    return url


def _sender(sender: str) -> str:
    if not _SENDER.fullmatch(sender):
        raise ValueError("must be an address such as mesa@example.org, or Help desk <mesa@example.org>")
    return sender


class MailSettings(StrictConfig):
    url: Annotated[SecretStr, AfterValidator(_mail_url)] | None = Field(
        None, description="The mail server: `smtp://` with STARTTLS, or `smtps://`. It may hold a login."
    )
    password: SecretStr | None = Field(None, description="The password of the user in `mail.url`, if it is not there.")
    ca_file: Path | None = Field(None, description="The certificates to trust, in place of the system's.")
    sender: Annotated[str, AfterValidator(_sender)] | None = Field(None, description="Whom mail comes from.")
    reminders: int = Field(2, ge=0, le=10, description="How often a person is reminded before their link expires.")
    per_hour: int = Field(60, ge=1, description="The most mails that one person is sent in an hour. The rest wait.")
