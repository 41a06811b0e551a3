"""What the test directories share: a process, a certificate, and an administrator's connection to fill them."""

import os
import shutil
import ssl
import subprocess
import time
from pathlib import Path

import ldap3
import pytest
import trustme
from ldap3.utils.dn import escape_rdn

from shared.runtime.listener import listening
from shared.settings import variable
from shared.settings.directory import DirectorySettings

# Debian's programs need Debian's Python, and some are not on a user's path.
SYSTEM = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8"}
DOMAIN = "acme.test"
BASE = "dc=acme,dc=test"
PEOPLE, GROUPS, ELSEWHERE = (f"ou={unit},{BASE}" for unit in ("People", "Access", "Elsewhere"))
STAFF = f"cn=Staff approvers,{ELSEWHERE}"
FLEET = f"cn=kleefleet,{ELSEWHERE}"
PASSWORD = "Only-for-tests-7"
"""Of every account that the tests make."""


def program(name: str) -> str:
    return shutil.which(name, path=SYSTEM["PATH"]) or pytest.skip(f"{name} is not installed")


def run(name: str, *arguments: str | Path) -> None:
    done = subprocess.run([program(name), *arguments], env=SYSTEM, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]


class DirectoryServer:
    """The product binds as `FLEET`, which has the least rights of docs/directory.md and no more."""

    argv: list[str | Path]
    administrator: str

    def __init__(self, folder: Path, host: str, plain_port: int, tls_port: int) -> None:
        self.folder, self.host, self.plain_port, self.tls_port = folder, host, plain_port, tls_port
        self.url, self.starttls_url = f"ldaps://{host}:{tls_port}", f"ldap://{host}:{plain_port}"
        self.ca_file, self.certificate, self.key = folder / "ca.pem", folder / "server.pem", folder / "server.key"
        authority = trustme.CA()
        issued = authority.issue_cert(host)
        authority.cert_pem.write_to_path(self.ca_file)
        issued.cert_chain_pems[0].write_to_path(self.certificate)
        issued.private_key_pem.write_to_path(self.key)
        self.key.chmod(0o600)

    def start(self) -> None:
        with (self.folder / "output").open("ab") as output:
            # Samba ends when its input does, so it cannot outlive the tests.
            self.process = subprocess.Popen(
                self.argv, env=SYSTEM, stdin=subprocess.PIPE, stdout=output, stderr=output, start_new_session=True
            )
        deadline = time.monotonic() + 60
        while not listening(self.tls_port, self.host):
            assert self.process.poll() is None and time.monotonic() < deadline, (self.folder / "output").read_text()
            time.sleep(0.05)

    def stop(self) -> None:
        self.process.terminate()
        self.process.communicate(timeout=30)

    def settings(self, **changed) -> DirectorySettings:
        return DirectorySettings(**self._settings() | changed)

    def environment(self) -> dict[str, str]:
        """The variables that point a gateway at this server."""
        return {variable(f"directory.{key}"): value for key, value in self._settings().items()}

    def _settings(self) -> dict[str, str]:
        access = {"url": self.url, "user": FLEET, "password": PASSWORD, "ca_file": os.fspath(self.ca_file)}
        return access | {"people": PEOPLE, "groups": GROUPS, "staff_approvers": STAFF}

    def connect(self, user: str, password: str = PASSWORD, **options) -> ldap3.Connection:
        tls = ldap3.Tls(validate=ssl.CERT_NONE)
        server = ldap3.Server(self.host, self.tls_port, use_ssl=True, tls=tls, get_info=ldap3.NONE)
        return ldap3.Connection(server, user, password, auto_referrals=False, receive_timeout=60, **options)

    def as_administrator(self) -> ldap3.Connection:
        return self.connect(self.administrator, raise_exceptions=True)

    def add(self, dn: str, **attributes) -> str:
        with self.as_administrator() as connection:
            connection.add(dn, attributes={name: value for name, value in attributes.items() if value})
        return dn

    def change(self, dn: str, operation: str = ldap3.MODIFY_REPLACE, **attributes) -> None:
        with self.as_administrator() as connection:
            connection.modify(dn, {name: [(operation, value)] for name, value in attributes.items()})

    def delete(self, dn: str) -> None:
        with self.as_administrator() as connection:
            connection.delete(dn)

    def read(self, dn: str, attribute: str) -> list[str]:
        with self.as_administrator() as connection:
            connection.search(dn, "(objectClass=*)", ldap3.BASE, attributes=[attribute])
            return [value.decode() for value in connection.response[0]["raw_attributes"].get(attribute) or []]

    def is_member(self, dn: str, group: str) -> bool:
        return dn.lower() in map(str.lower, self.read(group, "member"))

    def add_member(self, group: str, member: str) -> None:
        self.change(group, ldap3.MODIFY_ADD, member=member)

    def add_units(self) -> None:
        for unit in (PEOPLE, GROUPS, ELSEWHERE):
            self.add(unit, objectClass="organizationalUnit")

    def add_person(self, account: str, name: str, manager: str = "", unit: str = PEOPLE, **more) -> str:
        """Gives the new entry's name. The address is `account@acme.test`, and `manager` is a distinguished name."""
        given, _, surname = name.partition(" ")
        facts = {"displayName": name, "givenName": given, "sn": surname or given, "mail": f"{account}@{DOMAIN}"}
        facts |= {"manager": manager} | self._person(account) | more
        return self.add(f"cn={escape_rdn(account)},{unit}", **facts)

    def add_group(self, name: str, description: str = "", owner: str = "", members=(), unit: str = GROUPS) -> str:
        """Gives the new entry's name. `owner` and `members` are distinguished names."""
        facts = self._group(name, owner, list(members))
        return self.add(f"cn={escape_rdn(name)},{unit}", description=description, **facts)

    def lock_out(self, dn: str) -> None:
        for _ in range(3):
            assert self.log_in(dn, "not the password") == "refused"

    def log_in(self, dn: str, password: str = PASSWORD) -> str:
        """`ok`, `must change` or `refused`."""
        raise NotImplementedError

    def _person(self, account: str) -> dict:
        raise NotImplementedError

    def _group(self, name: str, owner: str, members: list[str]) -> dict:
        raise NotImplementedError
