"""Who is calling: the fleet, the operator, or another system with a credential of its own."""

import hmac
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import structlog
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from gateway.canonical import digest, sha256
from gateway.errors import RequestRefusedError
from gateway.http.signatures import is_signed, secret_mistake, signature
from shared.errors import SetupError
from shared.settings import FILE, Settings, missing, variable
from shared.settings.gateway import CallerSettings, Sender
from shared.settings.secrets import bearer_token, reveal

log = structlog.get_logger()

LEEWAY_SECONDS = 5
MAX_SUBJECT_BYTES = 512


@dataclass(frozen=True)
class Caller:
    name: str
    identity: str
    """What an idempotency record is bound to. For a system that is no sender, it changes with the credential."""
    role: Literal["fleet", "operator", "system"] = "system"
    agents: tuple[str, ...] = ()
    sender: Sender | None = None
    secret: bytes | None = field(default=None, repr=False)

    def signed(self, headers: Mapping[str, str], body: bytes) -> bool:
        return self.secret is None or is_signed(self.sender, self.secret, headers, body)


def unauthorised() -> RequestRefusedError:
    return RequestRefusedError(401, "unauthorized", "the credential or the signature is missing or wrong")


class Callers:
    def __init__(self, settings: Settings, *, has_runbooks: bool, agents: Collection[str] = ()) -> None:
        self.by_name: dict[str, Caller] = {}
        self._by_token: dict[bytes, Caller] = {}
        self._token_keys: dict[bytes, str] = {}
        self._by_jwt: list[tuple[Caller, CallerSettings, Ed25519PublicKey]] = []
        self._by_signature: list[Caller] = []
        if settings.gateway.token:
            # With no other caller it is the only way to an agent, like the one token of the HTTP Input protocol.
            listed, default = settings.gateway.fleet_agents, () if settings.gateway.callers else agents
            fleet = self.by_name["fleet"] = Caller("fleet", "", "fleet", tuple(default if listed is None else listed))
            self._add_token(fleet, bearer_token(settings.gateway.token, "gateway.token"), variable("gateway.token"))
        elif has_runbooks:
            raise missing("gateway.token", "the fleet needs it to reach the runbooks")
        if settings.operator.token:
            token = bearer_token(settings.operator.token, "operator.token")
            self._add_token(Caller("operator", "", "operator"), token, variable("operator.token"))
        for name, each in settings.gateway.callers.items():
            self._add(name, each, f"{FILE}: gateway.callers.{name}")

    def _add(self, name: str, settings: CallerSettings, key: str) -> None:
        if name in ("fleet", "operator"):
            raise SetupError(f"{key}: that name is taken; choose another")
        secret = reveal(settings.secret, f"{key}.secret").encode() if settings.secret else None
        if secret and (mistake := secret_mistake(settings.sender, secret)):
            raise SetupError(f"{key}.secret: {mistake}")
        caller = Caller(name, f"sender:{name}", "system", tuple(settings.agents), settings.sender, secret)
        self.by_name[name] = caller
        if settings.token:
            self._add_token(caller, bearer_token(settings.token, f"{key}.token"), f"{key}.token")
        if settings.jwt_public_key_path:
            self._by_jwt.append((caller, settings, _public_key(settings.jwt_public_key_path, key)))
        if not settings.token and not settings.jwt_public_key_path:
            if any((other.sender, other.secret) == (caller.sender, secret) for other in self._by_signature):
                raise SetupError(f"{key}.secret: another caller has the same one, so they cannot be told apart")
            self._by_signature.append(caller)

    def _add_token(self, caller: Caller, token: str, key: str) -> None:
        hashed = _hashed(token)
        if hashed in self._by_token:
            raise SetupError(f"{key}: must differ from {self._token_keys[hashed]}; each caller needs its own token")
        self._token_keys[hashed] = key
        self._by_token[hashed] = caller if caller.sender else replace(caller, identity=digest(["token", token]))

    def bearer(self, headers: Mapping[str, str]) -> Caller | None:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        # Looked up by its hash, so that timing says nothing about the token.
        return self._by_token.get(_hashed(token.strip())) or self._jwt(token.strip())

    def candidates(self, headers: Mapping[str, str]) -> list[Caller]:
        """Who it can be before the body is read. With none, the body never is."""
        if caller := self.bearer(headers):
            return [caller]
        return [each for each in self._by_signature if signature(each.sender, headers)]

    def _jwt(self, token: str) -> Caller | None:
        if not self._by_jwt or len(token) > 16_384:
            return None
        import jwt

        for caller, settings, key in self._by_jwt:
            try:
                claims = jwt.decode(
                    token,
                    key,
                    algorithms=["EdDSA"],
                    issuer=[settings.jwt_issuer],
                    audience=settings.jwt_audience,
                    leeway=LEEWAY_SECONDS,
                    # `iat` only says when it was made, and an issuer's clock may be a little ahead.
                    options={"require": ["exp", "sub", "iss", "aud"], "verify_iat": False},
                )
            except jwt.DecodeError:
                continue  # It is no JWT, or another key's.
            except (jwt.InvalidTokenError, ValueError, TypeError, OverflowError) as error:
                log.warning("jwt_refused", caller=caller.name, why=type(error).__name__)
                continue
            subject = claims["sub"]
            listed = not settings.jwt_subjects or subject in settings.jwt_subjects
            if listed and 0 < len(subject.encode(errors="replace")) <= MAX_SUBJECT_BYTES:
                identity = digest([sha256(key.public_bytes_raw()), settings.jwt_issuer, subject])
                return caller if caller.sender else replace(caller, identity=identity)
        return None


def _hashed(token: str) -> bytes:
    return hmac.digest(b"kleefleet-token", token.encode(), "sha256")


def _public_key(path: Path, key: str) -> Ed25519PublicKey:
    from cryptography.hazmat.primitives.serialization import load_pem_public_key

    try:
        data = path.read_bytes()
        found = Ed25519PublicKey.from_public_bytes(data) if len(data) == 32 else load_pem_public_key(data)
    except OSError as error:
        raise SetupError(f"{key}.jwt_public_key_path: {path}: {error.strerror}") from None
    except (ValueError, UnsupportedAlgorithm):
        found = None
    if not isinstance(found, Ed25519PublicKey):
        raise SetupError(f"{key}.jwt_public_key_path: {path} is not an Ed25519 public key, as PEM or 32 raw bytes")
    return found
