"""Secrets given by reference. One that does not resolve is an error: the reference itself is never the secret."""

import os
from pathlib import Path

from pydantic import SecretStr

from shared import network
from shared.errors import SetupError
from shared.toml_file import read_text

SYMBIONT_VAULT_FOLDER = "agents/http_input/secrets"


def reveal(secret: SecretStr, key: str) -> str:
    """Resolve a secret, given as itself or as a reference. `key` names the setting in errors."""
    scheme, is_reference, place = secret.get_secret_value().strip().partition("://")
    readers = {"env": _from_environment, "file": lambda path: read_text(Path(path)), "vault": _from_vault}
    if is_reference and scheme not in readers:
        raise SetupError(f"{key}: a reference starts with file://, env:// or vault://")
    try:
        value = readers[scheme](place).strip() if is_reference else scheme
    except SetupError as error:
        raise SetupError(f"{key}: {error}") from None
    if not value:
        raise SetupError(f"{key}: is empty")
    return value


def without_scheme(token: str) -> str:
    """The token alone. People paste the whole header value, so `Bearer ` may lead."""
    return token.strip().removeprefix("Bearer ").strip()


def bearer_token(secret: SecretStr, key: str) -> str:
    """Reveal a secret that travels in an Authorization header."""
    token = without_scheme(reveal(secret, key))
    if not (token.isascii() and token.isprintable()):
        raise SetupError(f"{key}: must be one line of ASCII, since it travels in a header")
    return token


def _from_environment(name: str) -> str:
    if name not in os.environ:
        raise SetupError(f"the variable {name} is not set")
    return os.environ[name]


def _from_vault(place: str) -> str:
    """`PATH/FIELD` or `PATH#FIELD`, in the KV version 2 engine at VAULT_MOUNT, or else where Symbiont keeps it."""
    path, _, field = place.rpartition("#" if "#" in place else "/")
    if not field or (not path and "#" in place):
        raise SetupError("write a Vault reference as vault://PATH/FIELD")
    homes = [(path, [field])] if path else []
    if "#" not in place:
        homes.append((f"{SYMBIONT_VAULT_FOLDER}/{place}", ["value", "content"]))
    misses = []
    for home, fields in homes:
        secret = _vault_secret(home)
        for name in fields:
            if secret and name in secret:
                return str(secret[name])
        misses.append(
            f"does not let this token read {home}" if secret is None else f"has no field {fields[0]} at {home}"
        )
    raise SetupError(f"Vault {', and '.join(misses)}")


def _vault_secret(path: str) -> dict[str, object] | None:
    """The fields at a path, of which there may be none. None if the token may not read it."""
    import hvac  # Slow to import, and rarely used.

    network.share_with_libraries()
    client = hvac.Client(
        url=_from_environment("VAULT_ADDR"),
        token=_from_environment("VAULT_TOKEN"),
        namespace=os.environ.get("VAULT_NAMESPACE"),
        timeout=10,
        cert=_client_certificate(),
    )
    try:
        found = client.secrets.kv.v2.read_secret_version(
            path, mount_point=os.environ.get("VAULT_MOUNT", "secret"), raise_on_deleted_version=True
        )
        return dict(found["data"]["data"])
    except (KeyError, TypeError, hvac.exceptions.InvalidPath):
        return {}
    except hvac.exceptions.Forbidden:
        return None
    except (hvac.exceptions.VaultError, OSError) as error:
        raise SetupError(f"Vault did not give {path}: {_cause(error)}") from None


def _client_certificate() -> tuple[str, str] | None:
    """None leaves it to VAULT_CLIENT_CERT, which as Vault's own variable wins."""
    own = network.certificates()
    if not own.cert_file or os.environ.get("VAULT_CLIENT_CERT"):
        return None
    return str(own.cert_file), str(own.key_file or own.cert_file)


def _cause(error: BaseException) -> str:
    """What went wrong on the way. The outer error's own message is left out, since it may quote the token."""
    deepest = error
    while inner := deepest.__cause__ or deepest.__context__:
        deepest = inner
    name = type(error).__name__
    return name if deepest is error else f"{name}: {deepest}"
