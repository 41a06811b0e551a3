"""The `[oidc]` table: single sign-on through OpenID Connect."""

from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator
from pydantic_core import from_json
from pydantic_settings import NoDecode

from shared.network.proxies import is_loopback
from shared.toml_file import StrictConfig


def is_private_url(url: str) -> bool:
    """Whether what is sent there is safe from onlookers."""
    parts = urlsplit(url)
    return bool(parts.hostname) and (
        parts.scheme == "https" or (parts.scheme == "http" and is_loopback(parts.hostname or ""))
    )


def _issuer(url: str) -> str:
    if not is_private_url(url.strip()):
        raise ValueError("must be the provider's https:// address, exactly as its tokens give it in `iss`")
    return url.strip()


def _names(value: Any) -> Any:
    """A variable holds one group's name, or a JSON list. A name may have commas and spaces."""
    if not isinstance(value, str):
        return value
    return from_json(value) if value.lstrip().startswith("[") else [value]


Groups = Annotated[list[str], NoDecode, BeforeValidator(_names)]


class SignOnSettings(StrictConfig):
    issuer: Annotated[str, AfterValidator(_issuer)] | None = Field(
        None, description="The OpenID Connect provider. Setting it turns single sign-on on."
    )
    client_id: str = Field("", description="The console's client id at the provider.")
    client_secret: SecretStr | None = Field(None, description="Its secret. Only the console needs it.")
    redirect_url: str | None = Field(
        None,
        description="The console's `/login/return`, for a proxy that does not pass `Host` and `X-Forwarded-Proto`.",
    )
    scopes: str = Field("openid profile email", description="What is asked for. Some providers also need `groups`.")
    name_claim: str = Field("email", description="The ID token's claim that names the person in the records.")
    groups_claim: str = Field("groups", description="The ID token's claim that lists the person's groups.")
    viewers: Groups = Field([], description="The groups whose members have the role `viewer`.")
    technicians: Groups = Field([], description="The groups whose members have the role `technician`.")
    approvers: Groups = Field([], description="The groups whose members have the role `approver`.")
    admins: Groups = Field([], description="The groups whose members have the role `admin`.")

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.issuer and not self.client_id:
            raise ValueError("needs client_id beside issuer")
        if self.issuer and not (self.viewers or self.technicians or self.approvers or self.admins):
            raise ValueError("needs a group in viewers, technicians, approvers or admins, or nobody could sign on")
        if "openid" not in self.scopes.split():
            raise ValueError("scopes must include openid")
        return self
