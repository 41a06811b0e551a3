"""The `[console]` table."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr

from shared.network.proxies import is_loopback
from shared.toml_file import Listen, StrictConfig


def _public_url(url: str) -> str:
    parts = urlsplit(url)
    has_more = parts.username or "?" in url or "#" in url or len(url.split()) != 1
    if parts.scheme not in ("http", "https") or not parts.hostname or has_more:
        raise ValueError("must be the address at which approvers reach the console, such as https://mesa.example.org")
    if parts.scheme == "http" and not is_loopback(parts.hostname):
        raise ValueError("must start with https:// unless it is on loopback, since its pages show passwords")
    return url.strip().rstrip("/")


class ConsoleSettings(StrictConfig):
    listen: Listen = Field("127.0.0.1:8080", description="Where the web console listens.")
    url: Annotated[str, AfterValidator(_public_url)] | None = Field(
        None, description="The address that mailed links start with. The gateway needs it to send mail."
    )
    links_only: bool = Field(False, description="Serve only the approvers' pages, which need no operator token.")
    session_hours: float = Field(12, gt=0, le=24 * 90, description="How long a login lasts.")
    wake_token: SecretStr | None = Field(None, description="A bearer token for the desk that can only wake cases.")
