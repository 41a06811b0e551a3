"""Where Redis is and how it is trusted, read once so that the store and the broker cannot disagree."""

import ssl
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

from redis.connection import parse_url
from redis.credentials import UsernamePasswordCredentialProvider

from shared import network
from shared.errors import SetupError
from shared.settings import Settings, missing
from shared.settings.redis import sentinel_address
from shared.settings.secrets import reveal

CERTIFICATE_CHECKS = ("required", "optional", "none")
SENTINEL_SECONDS = 2


class _HiddenLogin(UsernamePasswordCredentialProvider):
    def __json__(self) -> str:
        """A worker reports its broker's options to Flower, which shows them."""
        return "[hidden]"


class Sentinels(NamedTuple):
    primary: str
    addresses: list[tuple[str, int]]
    options: dict[str, Any]
    """Of a connection to one of them."""


class Address(NamedTuple):
    url: str
    tls: dict[str, Any]
    """redis-py's `ssl_` options. Empty without TLS."""
    sentinels: Sentinels | None

    @property
    def options(self) -> dict[str, Any]:
        """All that the URL says, as redis-py's options."""
        options: dict[str, Any] = parse_url(self.url)  # type: ignore[no-untyped-call]
        return options

    @property
    def place(self) -> str:
        """With no password in it."""
        place = self.url.rpartition("@")[2].partition("?")[0]
        return f"{place}, behind Sentinel," if self.sentinels else place


def address(settings: Settings) -> Address:
    if not settings.redis.url:
        raise missing("redis.url", "the fleet keeps its work there (`kleefleet run` starts a Redis of its own)")
    url, tls = settings.redis.url.get_secret_value(), {}
    if urlsplit(url).scheme == "rediss":
        url = _with_certificate_check(url)
        tls = _tls_options(url)
    return Address(url, tls, _sentinels(settings, url, tls))


def _with_certificate_check(url: str) -> str:
    """The URL, saying how the certificate is checked in the spelling that every client takes."""
    parts = urlsplit(url)
    query = dict(parse_qsl(parts.query))
    check = query.get("ssl_cert_reqs", "required").lower().removeprefix("cert_")
    if check not in CERTIFICATE_CHECKS:
        raise SetupError(f"redis.url: ssl_cert_reqs must be one of {', '.join(CERTIFICATE_CHECKS)}")
    return parts._replace(query=urlencode(query | {"ssl_cert_reqs": check})).geturl()


def _tls_options(url: str) -> dict[str, Any]:
    """What `[network]` says, under what the URL itself does."""
    own = {name: value for name, value in Address(url, {}, None).options.items() if name.startswith("ssl_")}
    shared, options = network.certificates(), dict[str, Any]()
    if shared.authorities:
        options |= {"ssl_ca_data": shared.authorities, "ssl_include_verify_flags": [ssl.VERIFY_X509_PARTIAL_CHAIN]}
    if shared.cert_file and "ssl_certfile" not in own:
        options |= {"ssl_certfile": str(shared.cert_file), "ssl_keyfile": str(shared.key_file or shared.cert_file)}
    return options | own


def _sentinels(settings: Settings, url: str, tls: dict[str, Any]) -> Sentinels | None:
    given = settings.redis
    if not given.sentinels:
        return None
    password = reveal(given.sentinel_password, "redis.sentinel_password") if given.sentinel_password else ""
    options = {
        "credential_provider": _HiddenLogin(given.sentinel_user, password) if password else None,
        "socket_timeout": SENTINEL_SECONDS,
        "socket_connect_timeout": SENTINEL_SECONDS,
        "ssl": bool(tls),
        **tls,
    }
    primary = urlsplit(url).netloc.rpartition("@")[2].partition(":")[0]  # `hostname` would lower its case.
    return Sentinels(primary, [sentinel_address(each) for each in given.sentinels], options)
