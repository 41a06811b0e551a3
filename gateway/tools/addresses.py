"""Network addresses as tool arguments, and the scope that they must lie in."""

import ipaddress
import re
from ipaddress import IPv4Network, IPv6Network

from pydantic import Field, IPvAnyNetwork

from gateway.errors import InvalidCallError
from shared.toml_file import StrictConfig

Network = IPv4Network | IPv6Network

_LABEL = r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?"
# A last label that starts with a letter rules out 2130706433 and 0x7f.1, which resolvers read as addresses.
_HOSTNAME = re.compile(rf"(?:{_LABEL}\.)*(?=[a-z]){_LABEL}")
_INTERNAL_NAMES = (".localhost", ".local", ".internal", ".corp", ".lan", ".home.arpa")
# Link-local ranges hold the clouds' credential services, and the IPv6 forms that embed IPv4 would hide them.
_NEVER = [
    ipaddress.ip_network(each)
    for each in ("0.0.0.0/8", "169.254.0.0/16", "::/128", "fe80::/10", "::ffff:0:0/96", "64:ff9b::/96", "fd00:ec2::/32")
]


class Scope(StrictConfig):
    """The `[scope]` table of `scope/scope.toml`."""

    targets: list[IPvAnyNetwork] = []
    domains: list[str] = []
    exclude: list[str] = []

    def covers(self, target: Network | str) -> bool:
        if isinstance(target, str):
            return _named(target, self.domains) and not _named(target, self.exclude)
        inside = any(target[0] in each and target[-1] in each for each in self.targets)
        return inside and not any(_overlap(target, each) for each in filter(None, map(_network, self.exclude)))


class ScopeFile(StrictConfig):
    scope: Scope = Field(default_factory=Scope)


def _named(host: str, names: list[str]) -> bool:
    return any(host.endswith(name[1:]) if name.startswith("*.") else host == name for name in map(str.lower, names))


def _network(text: str) -> Network | None:
    try:
        return None if "%" in text else ipaddress.ip_network(text)
    except ValueError:
        return None


def _overlap(one: Network, other: Network) -> bool:
    return one[0] in other or other[0] in one


def parse_target(text: str) -> Network | str:
    """An address, a range, or a host name in lower case."""
    if network := _network(text):
        if any(_overlap(network, each) for each in _NEVER):
            raise InvalidCallError("is a link-local, unspecified or mapped address")
        return network
    if not text.isascii() or len(text) > 253 or not _HOSTNAME.fullmatch(text.lower()):
        raise InvalidCallError("is not an address or a host name")
    if text.lower() == "metadata.google.internal":
        raise InvalidCallError("names a link-local address")
    return text.lower()


def is_internal(target: Network | str) -> bool:
    if isinstance(target, str):
        return "." not in target or target.endswith(_INTERNAL_NAMES)
    return not (target[0].is_global and target[-1].is_global)
