"""Which proxy a URL goes through. Libraries disagree on NO_PROXY, and httpx fails on an IPv6 range in it."""

from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit

from shared.errors import SetupError
from shared.network.settings import NetworkSettings, listed, proxy_url

DEFAULT_PORTS = {"http": 80, "https": 443}
LOOPBACK = ("localhost", "127.0.0.1", "::1")
CLOUD_CREDENTIALS = ("169.254.169.254", "169.254.170.2", "169.254.170.23", "metadata.google.internal")
"""Where a cloud's SDK asks for its machine's role. No proxy can reach them."""


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def choose(url: str, settings: NetworkSettings, environment: Mapping[str, str]) -> str | None:
    parts = urlsplit(url)
    host, port = (parts.hostname or "").rstrip("."), parts.port or DEFAULT_PORTS.get(parts.scheme)
    if any(_covers(entry, host, port) for entry in _exceptions(settings, environment)):
        return None
    name, written = _named_proxy(parts.scheme, settings, environment)
    if not written or (is_loopback(host) and not _is_on_this_machine(written)):
        return None
    try:
        return proxy_url(written)
    except ValueError as error:
        raise SetupError(f"{name}: {error}. Set network.proxy, or put {host} in network.no_proxy.") from None


def variables(settings: NetworkSettings, environment: Mapping[str, str]) -> dict[str, str]:
    """The standard variables that say the same as `settings`. The lower-case ones win in every library."""
    if not (settings.proxy or settings.no_proxy):
        return {}
    proxy = settings.proxy.get_secret_value() if settings.proxy else ""
    local = () if _is_on_this_machine(proxy) else LOOPBACK
    direct = [each.removeprefix("*.") for each in (*_exceptions(settings, environment), *local, *CLOUD_CREDENTIALS)]
    no_proxy = "*" if "*" in direct else ",".join(dict.fromkeys(direct))
    return {"no_proxy": no_proxy} | ({"http_proxy": proxy, "https_proxy": proxy} if proxy else {})


def shown(proxy: str) -> str:
    """Without its login."""
    return urlsplit(proxy).netloc.rpartition("@")[2]


def _named_proxy(scheme: str, settings: NetworkSettings, environment: Mapping[str, str]) -> tuple[str, str]:
    if settings.proxy:
        return "network.proxy", settings.proxy.get_secret_value()
    names = (f"{scheme}_proxy", f"{scheme.upper()}_PROXY", "all_proxy", "ALL_PROXY")
    return next(((name, environment[name]) for name in names if environment.get(name)), ("", ""))


def _is_on_this_machine(proxy: str) -> bool:
    """Any other would take a loopback address for its own."""
    with suppress(ValueError):
        return is_loopback(urlsplit(proxy_url(proxy)).hostname or "")
    return False


def _exceptions(settings: NetworkSettings, environment: Mapping[str, str]) -> list[str]:
    return [*settings.no_proxy, *listed(environment.get("no_proxy") or environment.get("NO_PROXY") or "")]


def _covers(entry: str, host: str, port: int | None) -> bool:
    """An entry is `*`, an address or a range, or a name with its subdomains. An address or a name may have a port."""
    if entry == "*":
        return True
    with suppress(ValueError):
        addresses = ip_network(entry.replace("[", "").replace("]", "") if "]:" not in entry else entry, strict=False)
        return ip_address(host) in addresses
    try:
        parts = urlsplit(entry if "://" in entry else f"//{entry}")
        name, is_its_port = (parts.hostname or "").lstrip("*").strip("."), parts.port in (None, port)
    except ValueError:
        return False
    return bool(name) and is_its_port and f".{host}".endswith(f".{name}")
