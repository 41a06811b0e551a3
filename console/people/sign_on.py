"""Signing on at an OpenID Connect provider: the authorization code flow, with PKCE and a nonce."""

import secrets
from typing import NamedTuple

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.httpx_client import OAuth2Client

from shared import network
from shared.errors import UnavailableError
from shared.gateway.id_tokens import (
    PROVIDER_SECONDS,
    ProviderMetadata,
    SignOnRefusedError,
    discover,
    person_of,
    verified_claims,
)
from shared.gateway.people import Person
from shared.settings.secrets import reveal
from shared.settings.sign_on import SignOnSettings


class Attempt(NamedTuple):
    """What the browser holds, encrypted, while it is at the provider."""

    state: str
    nonce: str
    verifier: str
    redirect_url: str
    back: str


def begin(settings: SignOnSettings, redirect_url: str, back: str) -> tuple[str, Attempt]:
    """The provider's page to send the browser to."""
    provider = discover(settings)
    state, nonce, verifier = (secrets.token_urlsafe(48) for _ in range(3))
    with _client(settings, provider, redirect_url) as client:
        url, _ = client.create_authorization_url(provider.authorization_endpoint, state, verifier, nonce=nonce)
    return url, Attempt(state, nonce, verifier, redirect_url, back)


def finish(settings: SignOnSettings, attempt: Attempt, code: str) -> tuple[Person, str]:
    """The person who has signed on, and the ID token that says so."""
    provider = discover(settings)
    try:
        with _client(settings, provider, attempt.redirect_url) as client:
            tokens = client.fetch_token(provider.token_endpoint, code=code, code_verifier=attempt.verifier)
    except AuthlibBaseError as refusal:
        raise SignOnRefusedError(f"the provider refused the code: {str(refusal.error)[:100]}") from None
    except (httpx2.HTTPError, ValueError) as error:
        raise UnavailableError(f"the sign-on provider gave no token ({type(error).__name__})") from None
    id_token = str(tokens.get("id_token", ""))
    claims = verified_claims(settings, provider, id_token)
    if claims.get("nonce") != attempt.nonce:
        raise SignOnRefusedError("the provider's token belongs to another sign-on")
    return person_of(settings, claims), id_token


def _client(settings: SignOnSettings, provider: ProviderMetadata, redirect_url: str) -> OAuth2Client:
    secret = reveal(settings.client_secret, "oidc.client_secret") if settings.client_secret else None
    takes_basic = "client_secret_basic" in provider.token_endpoint_auth_methods_supported
    method = "client_secret_basic" if takes_basic else "client_secret_post"
    return OAuth2Client(
        settings.client_id,
        secret,
        token_endpoint_auth_method=method if secret else "none",
        scope=settings.scopes,
        redirect_uri=redirect_url,
        code_challenge_method="S256",
        timeout=PROVIDER_SECONDS,
        **network.http_options(provider.token_endpoint),
    )
