"""The `[directory]` table. Only the gateway connects to the directory."""

import json
import re
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr
from pydantic_settings import NoDecode

from shared.toml_file import StrictConfig


def server_urls(urls: str) -> list[str]:
    return re.findall(r"[^\s,;]+", urls)


def _urls(urls: str) -> str:
    for parts in map(urlsplit, server_urls(urls) or [""]):
        is_bare = not (parts.username or parts.path.strip("/") or parts.query)
        if parts.scheme not in ("ldap", "ldaps") or not parts.hostname or parts.port == 0 or not is_bare:
            raise ValueError("must be one or more addresses such as ldaps://dc1.example.org, separated by spaces")
    return urls


def _distinguished(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][\w-]*\s*=.*[^,\\]", name.strip()):
        raise ValueError("must be a distinguished name, such as OU=Personas,DC=example,DC=org")
    return name.strip()


def _names(value: Any) -> Any:
    """A variable holds a JSON list, or names separated by semicolons, since a name has commas in it."""
    if not isinstance(value, str):
        return value
    return (
        json.loads(value) if value.lstrip().startswith("[") else list(filter(str.strip, re.split(r"(?<!\\);", value)))
    )


DistinguishedName = Annotated[str, AfterValidator(_distinguished)]


class DirectorySettings(StrictConfig):
    url: Annotated[str, AfterValidator(_urls)] | None = Field(
        None, description="The servers, separated by spaces: `ldaps://`, or `ldap://` with StartTLS."
    )
    user: str | None = Field(None, description="The account to bind as: a distinguished name, or `user@domain`.")
    password: SecretStr | None = Field(None, description="That account's password. Give it to the gateway alone.")
    ca_file: Path | None = Field(None, description="The authority that signed the servers' certificates, if private.")
    people: DistinguishedName | None = Field(None, description="The unit whose accounts the fleet may change.")
    groups: DistinguishedName | None = Field(None, description="The unit whose groups the fleet may change.")
    staff_approvers: DistinguishedName | None = Field(
        None, description="The group whose members approve joiners and leavers."
    )
    protected_groups: Annotated[list[DistinguishedName], NoDecode, BeforeValidator(_names)] = Field(
        [], description="Further privileged groups. They, and all that is nested in them, are never changed."
    )
    account_domain: str | None = Field(
        None,
        pattern=r"^[A-Za-z0-9.-]+$",
        description="What follows the `@` in a new Active Directory account's login, if not the domain's own name.",
    )
    timeout_seconds: float = Field(10, gt=0, le=120, description="The longest wait for a server to connect or answer.")
