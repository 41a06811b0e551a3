"""The company's network, set once for every client of a process: whom it trusts, who it is, and its proxy.

`load_settings` calls `use`. The choice is the process's, as its proxy variables and its trusted authorities are.
"""

import os
import ssl
from pathlib import Path
from typing import Any

from shared.network import proxies
from shared.network.certificates import Certificates
from shared.network.settings import NetworkSettings

_settings = NetworkSettings.model_construct()
_certificates = Certificates()


def use(settings: NetworkSettings) -> None:
    """Raises SetupError if a file that it names cannot be used."""
    global _settings, _certificates
    _certificates = Certificates.load(settings)
    _settings = settings


def certificates() -> Certificates:
    return _certificates


def tls_context(only: Path | None = None) -> ssl.SSLContext:
    """A new client context, with the client certificate. It trusts `only`, or else the system's and the company's."""
    return _certificates.context(only)


def proxy_for(url: str, *, only_if_set: bool = False) -> str | None:
    """The proxy on the way to `url`. With `only_if_set`, HTTPS_PROXY and its kin do not count."""
    return proxies.choose(url, _settings, {} if only_if_set else os.environ)


def http_options(url: str, *, only_if_set: bool = False) -> dict[str, Any]:
    """The arguments of an httpx or httpx2 client, or transport, that calls `url`."""
    proxy = proxy_for(url, only_if_set=only_if_set)
    if proxy and proxy.startswith("https:"):
        share_with_libraries()  # The proxy's own certificate is checked by a context that the library makes.
    return direct_options(url) | {"proxy": proxy}


def direct_options(url: str) -> dict[str, Any]:
    """As `http_options`, for a call that no proxy may see."""
    # Loading the authorities takes 20 ms, and plain HTTP needs none.
    trusting = tls_context() if url.lower().startswith("https:") else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    return {"verify": trusting, "trust_env": False}


def share_with_libraries() -> None:
    """Sets the standard variables, for a library that makes its own connections. Call it before each use."""
    wanted = _certificates.variables() | proxies.variables(_settings, os.environ)
    # Only what differs, since C code in another thread may be reading the environment.
    os.environ.update({name: value for name, value in wanted.items() if os.environ.get(name) != value})
