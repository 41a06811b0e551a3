"""The `[redis]` table."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr
from pydantic_settings import NoDecode

from shared.network.settings import listed
from shared.toml_file import StrictConfig

SENTINEL_PORT = 26379


def _url(url: SecretStr) -> SecretStr:
    scheme = urlsplit(url.get_secret_value()).scheme
    if "sentinel" in scheme:
        raise ValueError("must be redis://NAME/0, with the primary's name, and the Sentinels go in redis.sentinels")
    if scheme not in ("redis", "rediss"):
        raise ValueError("must start with redis:// or rediss://")
    return url


def sentinel_address(written: str) -> tuple[str, int]:
    parts = urlsplit(f"//{written}")
    if not parts.hostname or parts.username or parts.path or "@" in written:
        raise ValueError("must be host or host:port, such as sentinel-1:26379 or [fd00::1]:26379")
    return parts.hostname, parts.port or SENTINEL_PORT


def _sentinel(written: str) -> str:
    sentinel_address(written)
    return written


class RedisSettings(StrictConfig):
    url: Annotated[SecretStr, AfterValidator(_url)] | None = Field(
        None, description="The broker and run store. `kleefleet run` starts a private one when this is unset."
    )
    sentinels: Annotated[list[Annotated[str, AfterValidator(_sentinel)]], NoDecode, BeforeValidator(listed)] = Field(
        [], description="Sentinels as `host:port`. The host in `url` is then the name by which they know the primary."
    )
    sentinel_user: str | None = Field(None, description="The ACL user at the Sentinels, if not the default one.")
    sentinel_password: SecretStr | None = Field(None, description="The Sentinels' own password, if they have one.")
