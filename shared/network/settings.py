"""The `[network]` table."""

import re
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator
from pydantic_settings import NoDecode

from shared.toml_file import StrictConfig


def proxy_url(written: str) -> str:
    """People often leave the scheme out. The error never repeats the address, which may hold a password."""
    url = written.strip() if "://" in written else f"http://{written.strip()}"
    try:
        parts = urlsplit(url)
        is_usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_usable = False
    if not is_usable or len(url.split()) != 1:
        raise ValueError("must be an HTTP proxy, such as http://proxy.example.org:3128. SOCKS is not supported")
    return url


def _proxy(secret: SecretStr) -> SecretStr:
    return SecretStr(proxy_url(secret.get_secret_value()))


def listed(value: Any) -> Any:
    return re.findall(r"[^\s,;]+", value) if isinstance(value, str) else value


class NetworkSettings(StrictConfig):
    ca_file: Path | None = Field(None, description="Your own certificate authorities, trusted beside the system's.")
    cert_file: Path | None = Field(None, description="A client certificate (PEM), for any server that asks for one.")
    key_file: Path | None = Field(None, description="Its private key, unless `cert_file` holds that too.")
    proxy: Annotated[SecretStr, AfterValidator(_proxy)] | None = Field(
        None, description="The HTTP proxy, with an optional login. It wins over HTTPS_PROXY and its kin."
    )
    no_proxy: Annotated[list[str], NoDecode, BeforeValidator(listed)] = Field(
        [], description="Hosts, domains and address ranges that are reached directly, beside those of NO_PROXY."
    )

    @model_validator(mode="after")
    def _key_has_a_certificate(self) -> Self:
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs cert_file")
        return self
