"""From an OpenID Connect provider's ID token to a person and a role. The console and the gateway each check it."""

import re
from collections.abc import Mapping
from typing import Any

import httpx
import jwt
from pydantic import ValidationError

from shared import network
from shared.errors import FleetError, SetupError, UnavailableError
from shared.frozen_model import FrozenModel
from shared.gateway.people import NAME, RESERVED_NAMES, Person, Role
from shared.settings.sign_on import SignOnSettings, is_private_url

PROVIDER_SECONDS = 4
LEEWAY_SECONDS = 60
ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")


class SignOnRefusedError(FleetError):
    """The token is not good, or its person has no role."""


class ProviderMetadata(FrozenModel):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    token_endpoint_auth_methods_supported: tuple[str, ...] = ("client_secret_basic",)


def discover(settings: SignOnSettings) -> ProviderMetadata:
    """Read afresh at each sign-on, as the keys are, so that a provider's change needs no restart."""
    url = f"{str(settings.issuer).rstrip('/')}/.well-known/openid-configuration"
    try:
        found = ProviderMetadata.model_validate(_fetch(url))
    except ValidationError:
        raise SetupError(f"oidc.issuer: {url} does not describe an OpenID Connect provider") from None
    if found.issuer != settings.issuer:
        raise SetupError(f"oidc.issuer: the provider calls itself {found.issuer[:200]!r}; set exactly that")
    if not all(map(is_private_url, (found.authorization_endpoint, found.token_endpoint, found.jwks_uri))):
        raise SetupError("oidc.issuer: the provider names an address that does not start with https://")
    return found


def verified_claims(settings: SignOnSettings, provider: ProviderMetadata, id_token: str) -> dict[str, Any]:
    """The token's claims, if the provider signed it for this client and it is in date."""
    try:
        claims = jwt.decode(
            id_token,
            _signing_key(provider, id_token).key,
            algorithms=ALGORITHMS,
            issuer=[provider.issuer],
            audience=settings.client_id,
            leeway=LEEWAY_SECONDS,
            options={"require": ["exp", "iat", "sub", "iss", "aud"]},
        )
    except (jwt.PyJWTError, TypeError, ValueError) as error:
        raise SignOnRefusedError(f"the provider's token is not valid: {error}") from None
    if claims.get("azp", settings.client_id) != settings.client_id:
        raise SignOnRefusedError("the provider's token was issued to another client")
    return claims


def person_of(settings: SignOnSettings, claims: Mapping[str, Any]) -> Person:
    """The person, with the highest role that any of their groups has."""
    name = claims.get(settings.name_claim)
    if not isinstance(name, str) or not re.fullmatch(NAME, name) or name.casefold() in RESERVED_NAMES:
        raise SignOnRefusedError(f"the token's `{settings.name_claim}` claim is no usable name; see oidc.name_claim")
    if settings.name_claim == "email" and claims.get("email_verified") in (False, "false"):
        raise SignOnRefusedError(f"the provider has not verified the address {name}")
    listed = claims.get(settings.groups_claim)
    if listed is None:
        raise SignOnRefusedError(f"the token of {name} has no `{settings.groups_claim}` claim; see oidc.groups_claim")
    groups = {str(each) for each in listed} if isinstance(listed, list) else {str(listed)}
    by_role: dict[Role, list[str]] = {
        "admin": settings.admins,
        "approver": settings.approvers,
        "technician": settings.technicians,
        "viewer": settings.viewers,
    }
    for role, wanted in by_role.items():
        if groups.intersection(wanted):
            return Person(name=name, role=role, proof="sign_on")
    raise SignOnRefusedError(f"{name} is in no group that has a role here")


def _signing_key(provider: ProviderMetadata, id_token: str) -> jwt.PyJWK:
    wanted = jwt.get_unverified_header(id_token).get("kid")
    published = jwt.PyJWKSet.from_dict(_fetch(provider.jwks_uri)).keys
    fitting = [key for key in published if wanted in (None, key.key_id) and key.public_key_use in (None, "sig")]
    if len(fitting) != 1:
        raise jwt.InvalidKeyError("it names no one key that the provider publishes")
    return fitting[0]


def _fetch(url: str) -> dict[str, Any]:
    try:
        found = httpx.get(url, timeout=PROVIDER_SECONDS, **network.http_options(url)).raise_for_status().json()
    except httpx.HTTPStatusError as error:
        raise UnavailableError(f"the sign-on provider answers {url} with HTTP {error.response.status_code}") from None
    except httpx.TransportError as error:
        cause = f"{type(error).__name__}: {error}"
        raise UnavailableError(f"the sign-on provider does not answer {url} ({cause})") from None
    except (httpx.HTTPError, ValueError) as error:
        raise UnavailableError(f"the sign-on provider does not answer {url} ({type(error).__name__})") from None
    return found if isinstance(found, dict) else {}
