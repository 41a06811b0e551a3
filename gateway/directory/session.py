"""One bound connection to one server. Only this module sees ldap3's connections, results and errors."""

import math
import ssl
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, cast
from urllib.parse import urlsplit

import ldap3
from ldap3.core import results
from ldap3.core.exceptions import LDAPException

from gateway.directory.errors import (
    AnswerLostError,
    DirectoryDownError,
    DirectoryRefusedError,
    ReferredError,
    ServerFailedError,
)
from shared.network.proxies import is_loopback

ANYTHING = "(objectClass=*)"
PAGE_SIZE = 500
PAGING = "1.2.840.113556.1.4.319"
PASSWORD_POLICY = "1.3.6.1.4.1.42.2.27.8.5.1"
_ROOT = ("defaultNamingContext", "configurationNamingContext", "namingContexts")
_ABILITIES = ("supportedCapabilities", "supportedControl")
_NOT_HERE = (results.RESULT_NO_SUCH_OBJECT, results.RESULT_INVALID_DN_SYNTAX, results.RESULT_REFERRAL)
_TRY_LATER = (results.RESULT_BUSY, results.RESULT_UNAVAILABLE)


class LoginRefusedError(DirectoryDownError):
    """The server does not accept the bind account's password."""


@dataclass(frozen=True)
class Record:
    """An entry as the server gave it."""

    dn: str
    attributes: Mapping[str, Sequence[bytes]]
    """By lower-case name."""

    def raw(self, attribute: str) -> Sequence[bytes]:
        return self.attributes.get(attribute.lower()) or ()

    def texts(self, attribute: str) -> list[str]:
        return [value.decode(errors="replace") for value in self.raw(attribute)]

    def text(self, attribute: str) -> str:
        return next(iter(self.texts(attribute)), "")

    def number(self, attribute: str) -> int:
        return int(self.text(attribute) or 0)

    def is_a(self, *classes: str) -> bool:
        return not {each.lower() for each in self.texts("objectClass")}.isdisjoint(map(str.lower, classes))


class Edit(NamedTuple):
    operation: Literal["MODIFY_ADD", "MODIFY_DELETE", "MODIFY_REPLACE"]
    attribute: str
    values: Sequence[str | bytes] = ()


class VerifiedTls(ldap3.Tls):
    """Leaves the certificate and its host name to the standard library. ldap3 has an older check of its own."""

    def __init__(self, context: ssl.SSLContext) -> None:
        super().__init__(validate=ssl.CERT_REQUIRED)
        self._context = context

    def wrap_socket(self, connection: Any, do_handshake: bool = False) -> None:
        connection.socket = self._context.wrap_socket(connection.socket, server_hostname=connection.server.host)


@dataclass(frozen=True, repr=False)
class Login:
    user: str
    password: str
    tls: ssl.SSLContext
    may_be_clear_on_loopback: bool


class Session:
    def __init__(self, url: str, login: Login, seconds: float) -> None:
        self.url = url
        self.has_written = False
        self.deadline = math.inf
        """No change is begun after this, since whoever asked for it has stopped waiting."""
        parts = urlsplit(url)
        host, is_ldaps = parts.hostname or "", parts.scheme == "ldaps"
        port = parts.port or (636 if is_ldaps else 389)
        tls = VerifiedTls(login.tls)
        server = ldap3.Server(host, port, is_ldaps, get_info=ldap3.NONE, tls=tls, connect_timeout=seconds)
        self._connection: Any = ldap3.Connection(
            server,
            login.user,
            cast(str, login.password.encode()),  # ldap3 rewrites some characters of a text, and none of bytes.
            auto_referrals=False,  # It would send the password to whichever host a server names.
            check_names=False,
            auto_escape=False,
            return_empty_attributes=False,
            receive_timeout=math.ceil(seconds),  # It fails on a fraction.
        )
        try:
            self._send(self._connection.open, read_server_info=False)
            if not is_ldaps and not (is_loopback(host) and login.may_be_clear_on_loopback):
                self._start_tls()
            self._bind(login.user)
            self.root = self.read("", (*_ROOT, *_ABILITIES, "objectClass")) or Record("", {})
        except BaseException:
            self.close()
            raise

    def _start_tls(self) -> None:
        self._send(self._connection.start_tls, read_server_info=False)
        if not isinstance(self._connection.socket, ssl.SSLSocket):
            raise ServerFailedError(f"{self.url} did not start TLS")

    def _bind(self, user: str) -> None:
        code = self._send(self._connection.bind, read_server_info=False)
        if code == results.RESULT_INVALID_CREDENTIALS:
            raise LoginRefusedError(f"{self.url} refuses {user} with directory.password: {self._cause()}", wait=60)
        if code:
            raise ServerFailedError(f"{self.url} refuses the bind: {self._cause()}")

    def close(self) -> None:
        with suppress(LDAPException, OSError):
            self._connection.unbind()
        if self._connection.socket:
            self._connection.socket.close()

    def read(self, dn: str, attributes: Sequence[str], matching: str = ANYTHING) -> Record | None:
        if self._search(dn, matching, ldap3.BASE, attributes) in _NOT_HERE:
            return None
        self._require_success(f"reading {dn}")
        return next(iter(self._records()), None)

    def search(self, base: str, matching: str, attributes: Sequence[str]) -> Iterator[Record]:
        """Every match under `base`, page by page. A list that the server cut short is an error."""
        cookie = None
        while True:
            self._search(base, matching, ldap3.SUBTREE, attributes, paged_size=PAGE_SIZE, paged_cookie=cookie)
            self._require_success(f"searching {base}")
            paging = self._connection.result.get("controls", {}).get(PAGING)
            cookie = paging["value"]["cookie"] if paging else None
            yield from self._records()
            if not cookie:
                return

    def add(self, dn: str, attributes: Mapping[str, str | bytes]) -> None:
        self._write(self._connection.add, dn, attributes={name: value for name, value in attributes.items() if value})
        self._require_success(f"creating {dn}")

    def modify(self, dn: str, *edits: Edit, accept: Collection[int] = ()) -> int:
        """Makes all the edits or none. Gives the result code, which is 0 or one of `accept`."""
        changes: dict[str, list[tuple[str, list[str | bytes]]]] = {}
        for edit in edits:
            changes.setdefault(edit.attribute, []).append((edit.operation, list(edit.values)))
        code = self._write(self._connection.modify, dn, changes)
        if code not in accept:
            self._require_success(f"changing {', '.join(changes)} of {dn}")
        return code

    def set_password(self, dn: str, password: str) -> None:
        """Uses the standard's operation, with which the server checks and hashes the password in its own way."""
        self._write(self._connection.extend.standard.modify_password, dn, new_password=password)
        self._require_success(f"setting the password of {dn}")

    def _search(self, base: str, matching: str, scope: str, attributes: Sequence[str], **paging: Any) -> int:
        return self._send(self._connection.search, base, matching, scope, ldap3.DEREF_NEVER, list(attributes), **paging)

    def _records(self) -> list[Record]:
        # The rest are references to other servers' parts of the tree, which are not followed.
        entries = (each for each in self._connection.response or () if each["type"] == "searchResEntry")
        return [Record(each["dn"], {k.lower(): v for k, v in each["raw_attributes"].items()}) for each in entries]

    def _write(self, operation: Callable[..., Any], *arguments: Any, **options: Any) -> int:
        if not self.has_written and time.monotonic() > self.deadline:
            raise DirectoryDownError(f"{self.url} was too slow, so the change was not begun")
        try:
            code = self._send(operation, *arguments, **options)
        except ServerFailedError as error:
            self.has_written = True
            raise AnswerLostError(str(error)) from None
        self.has_written = self.has_written or code == results.RESULT_SUCCESS
        return code

    def _send(self, operation: Callable[..., Any], *arguments: Any, **options: Any) -> int:
        try:
            operation(*arguments, **options)
        except (LDAPException, OSError) as error:
            raise ServerFailedError(f"{self.url}: {self._connection.last_error or error}") from None
        return int(self._connection.result["result"]) if self._connection.result else 0

    def _require_success(self, doing: str) -> None:
        code = self._connection.result["result"]
        if code in _TRY_LATER:
            raise ServerFailedError(f"{self.url}: {self._cause()}")
        if code == results.RESULT_REFERRAL:
            elsewhere = " ".join(self._connection.result["referrals"] or ())
            raise ReferredError(f"{self.url} refers {doing} to {elsewhere}")
        if code:
            raise DirectoryRefusedError(f"the directory refused {doing}: {self._cause()}")

    def _cause(self) -> str:
        result = self._connection.result
        return " ".join(f"{result['description']} {result['message']}".replace("\0", "").split())[:300]
