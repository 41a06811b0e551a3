"""Distinguished names and search filters: comparing the first, and building the second from any text."""

import re

NameKey = tuple[str, ...]

_PART = re.compile(r"(?:\\.|[^\\,])+", re.DOTALL)
_ESCAPE = re.compile(rb"\\([0-9a-fA-F]{2}|.)", re.DOTALL)


def name_key(dn: str) -> NameKey:
    """The same value for every spelling of one distinguished name."""
    pairs = (part.partition("=") for part in _PART.findall(dn))
    return tuple(f"{attribute.strip()}={_unescaped(value.strip())}".lower() for attribute, _, value in pairs)


def is_under(dn: str, unit: str | None) -> bool:
    name, parent = name_key(dn), name_key(unit or "")
    return bool(parent) and len(name) > len(parent) and name[-len(parent) :] == parent


def looks_distinguished(text: str) -> bool:
    return bool(re.fullmatch(r"(?:cn|uid)=.+,\s*(?:dc|o|c)=[^,=]+", text, re.IGNORECASE))


def domain_of(dn: str) -> str:
    """`example.org` for a name that ends in `DC=example,DC=org`."""
    return ".".join(part.removeprefix("dc=") for part in name_key(dn) if part.startswith("dc="))


def _unescaped(value: str) -> str:
    def character(found: re.Match[bytes]) -> bytes:
        return bytes.fromhex(found[1].decode()) if len(found[1]) == 2 else found[1]

    return _ESCAPE.sub(character, value.encode(errors="replace")).decode(errors="replace")


def equals(attribute: str, value: str | bytes) -> str:
    return f"({attribute}={_escaped(value)})"


def starts_with(attribute: str, value: str) -> str:
    return f"({attribute}={_escaped(value)}*)"


def any_of(*filters: str) -> str:
    return f"(|{''.join(filters)})"


def all_of(*filters: str) -> str:
    return f"(&{''.join(filters)})"


def _escaped(value: str | bytes) -> str:
    # Every byte, because ldap3 takes a `>=` or a `~=` inside a value for the filter's operator.
    raw = value.encode(errors="replace") if isinstance(value, str) else value
    return "".join(f"\\{byte:02x}" for byte in raw)
