"""The practice directory: serving it, filling it, and reading what became of it."""

import secrets
import socket
import socketserver
import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal, Self

from practice.directory import ber
from practice.directory.protocol import UNBIND, LdapSession, Write
from practice.directory.tree import EditKind, Tree, timestamp
from shared.errors import SetupError
from shared.settings import variable
from shared.settings.directory import DirectorySettings

BASE = "dc=practice,dc=example"
PEOPLE, GROUPS, ELSEWHERE = (f"ou={unit},{BASE}" for unit in ("People", "Access", "Elsewhere"))
STAFF, ADMINISTRATORS, FLEET = (f"cn={name},{ELSEWHERE}" for name in ("Staff approvers", "Administrators", "kleefleet"))
PASSWORD_POLICY = "1.3.6.1.4.1.42.2.27.8.5.1"


class PracticeDirectory:
    """A context manager. It speaks plain LDAP on loopback, has no access rules, and forgets all when it ends.

    People and groups are given by their distinguished names, which the `add_` methods return.
    """

    def __init__(self, domain: str = "practice.example", port: int = 0, password: str = "") -> None:
        """Unless they are given, the port is a free one and the fleet's password is random."""
        self.domain, self.tree, self.lock = domain, Tree(), threading.RLock()
        self.writes: list[Write] = []
        """What clients have changed, in order."""
        self.needless_writes: list[Write] = []
        """What they were refused because it was already so."""
        self.clients: set[socket.socket] = set()
        self._port, self._password = port, password or secrets.token_urlsafe(24)
        self.add("", objectClass="top", namingContexts=BASE, supportedControl=PASSWORD_POLICY)
        for unit in (BASE, PEOPLE, GROUPS, ELSEWHERE):
            self.add(unit, objectClass="organizationalUnit")
        self.add(FLEET, objectClass="simpleSecurityObject", cn="kleefleet", userPassword=self._password)
        self.add_group("Staff approvers", unit=ELSEWHERE)
        self.add_group("Administrators", unit=ELSEWHERE)
        self.add(f"cn=policy,{ELSEWHERE}", objectClass="pwdPolicy", pwdMustChange="TRUE")

    def __enter__(self) -> Self:
        try:
            self._server = _Server(self, self._port)
        except OSError as error:
            raise SetupError(f"the practice directory: cannot listen on port {self._port}: {error.strerror}") from None
        self.url = f"ldap://127.0.0.1:{self._server.server_address[1]}"
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()
        for client in list(self.clients):
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def environment(self) -> dict[str, str]:
        """The variables that point a gateway at this directory."""
        return {variable(f"directory.{key}"): value for key, value in self._settings().items()}

    def settings(self, **changed: object) -> DirectorySettings:
        return DirectorySettings.model_validate(self._settings() | changed)

    def _settings(self) -> dict[str, str]:
        units = {"people": PEOPLE, "groups": GROUPS, "staff_approvers": STAFF, "protected_groups": ADMINISTRATORS}
        return {"url": self.url, "user": FLEET, "password": self._password, **units}

    def add(self, dn: str, **attributes: str | list[str]) -> str:
        listed = {name: [value] if isinstance(value, str) else value for name, value in attributes.items() if value}
        with self.lock:
            if self.tree.add(dn, listed):
                raise ValueError(f"{dn} is already in the practice directory")
        return dn

    def add_person(self, account: str, name: str, manager: str = "", unit: str = PEOPLE, **more: str) -> str:
        given, _, surname = name.partition(" ")
        facts = {"cn": name, "displayName": name, "givenName": given, "sn": surname, "manager": manager}
        facts |= {"uid": account, "mail": f"{account}@{self.domain}", "userPassword": secrets.token_urlsafe()}
        return self.add(
            f"uid={account},{unit}", objectClass="inetOrgPerson", pwdChangedTime=timestamp(), **facts | more
        )

    def add_group(
        self, name: str, description: str = "", owner: str = "", members: Iterable[str] = (), unit: str = GROUPS
    ) -> str:
        facts = {"cn": name, "description": description, "owner": owner}
        return self.add(f"cn={name},{unit}", objectClass="groupOfNames", member=list(members), **facts)

    def add_member(self, group: str, member: str) -> None:
        """A member of `ADMINISTRATORS`, whether a person or a group, is privileged."""
        with self.lock:
            self.tree.modify(group, [(EditKind.ADD, "member", [member])])

    def lock_out(self, dn: str) -> None:
        with self.lock:
            self.tree.modify(dn, [(EditKind.REPLACE, "pwdAccountLockedTime", [timestamp()])])

    def read(self, dn: str, attribute: str) -> list[str]:
        with self.lock:
            return self.tree.values(dn, attribute)

    def is_member(self, dn: str, group: str) -> bool:
        return dn.lower() in map(str.lower, self.read(group, "member"))

    def people(self) -> dict[str, str]:
        """Every account's distinguished name, by the account's name."""
        with self.lock:
            return {entry["uid"][0]: dn for dn, entry in self.tree.entries.values() if "uid" in entry}

    def is_enabled(self, dn: str) -> bool:
        return self.read(dn, "pwdAccountLockedTime") != ["000001010000Z"]

    def is_locked(self, dn: str) -> bool:
        return self.is_enabled(dn) and bool(self.read(dn, "pwdAccountLockedTime"))

    def must_change(self, dn: str) -> bool:
        return self.read(dn, "pwdReset") == ["TRUE"]

    def log_in(self, dn: str, password: str) -> Literal["ok", "must change", "refused"]:
        if self.read(dn, "pwdAccountLockedTime") or password not in self.read(dn, "userPassword"):
            return "refused"
        return "must change" if self.must_change(dn) else "ok"


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads, allow_reuse_address, request_queue_size = True, True, 64

    def __init__(self, directory: PracticeDirectory, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Client)
        self.directory = directory


class _Client(socketserver.StreamRequestHandler):
    server: _Server

    def handle(self) -> None:
        directory = self.server.directory
        conversation = LdapSession(directory.tree, FLEET, directory.writes, directory.needless_writes)
        directory.clients.add(self.connection)
        # A client that has gone, or that sends what is not understood, is hung up on.
        with suppress(OSError, ValueError, LookupError):
            while (message := ber.read(self.rfile)) and message.parts[1].tag != UNBIND:
                number, request, *_controls = message.parts
                with directory.lock:
                    answers = list(conversation.answer(request))
                header = ber.encode(ber.INTEGER, number.body)
                self.wfile.write(b"".join(ber.encode(ber.SEQUENCE, header, answer) for answer in answers))
        directory.clients.discard(self.connection)
