"""A real Active Directory domain, served by Samba."""

import os
import re
from pathlib import Path

import ldap3
import pytest
from ldap3.protocol.formatters.formatters import format_sid

from tests.integration.servers.base import (
    BASE,
    DOMAIN,
    ELSEWHERE,
    FLEET,
    GROUPS,
    PASSWORD,
    PEOPLE,
    DirectoryServer,
    program,
    run,
)

DOMAIN_ADMINS = f"cn=Domain Admins,cn=Users,{BASE}"
USER, GROUP = "bf967aba-0de6-11d0-a285-00aa003049e2", "bf967a9c-0de6-11d0-a285-00aa003049e2"
# The table of least rights in docs/directory.md.
RIGHTS = {
    GROUPS: [f"OA;CIIO;WP;bf9679c0-0de6-11d0-a285-00aa003049e2;{GROUP}"],  # Write member
    PEOPLE: [
        f"OA;;CC;{USER};",  # Create user objects
        f"OA;CIIO;CR;00299570-246d-11d0-a768-00aa006e0529;{USER}",  # Reset password
        f"OA;CIIO;WP;bf967a0a-0de6-11d0-a285-00aa003049e2;{USER}",  # Write pwdLastSet
        f"OA;CIIO;WP;28630ebf-41d5-11d1-a9c1-0000f80367c1;{USER}",  # Write lockoutTime
        f"OA;CIIO;WP;bf967a68-0de6-11d0-a285-00aa003049e2;{USER}",  # Write userAccountControl
    ],
}


class Samba(DirectoryServer):
    administrator = f"Administrator@{DOMAIN}"

    def __init__(self, folder: Path, *, second: bool = False) -> None:
        program("samba")
        if os.geteuid():
            pytest.skip("Samba's domain controller runs only as root")
        # Its ports are fixed, so each test process takes the loopback address that spells its own id.
        address = os.getpid() + 2**23 + (2**22 if second else 0)
        super().__init__(folder, "127." + ".".join(map(str, address.to_bytes(3))), 389, 636)
        self.config = folder / "etc" / "smb.conf"
        self.argv = [program("samba"), "--interactive", "--model=single", f"--configfile={self.config}"]
        self._provision()

    def _provision(self) -> None:
        options = {
            "server services": "ldap",
            "interfaces": f"{self.host}/8",
            "bind interfaces only": "yes",
            "tls certfile": self.certificate,
            "tls keyfile": self.key,
            "tls cafile": self.ca_file,
            "log file": self.folder / "log",
            "pid directory": self.folder,
            "ncalrpc dir": self.folder / "ncalrpc",
            "old password allowed period": 0,
        }
        self.config.parent.mkdir()
        self.config.touch()  # An empty file is filled in, and keeps the machine's own from being read.
        domain = [f"--realm={DOMAIN}", "--domain=ACME", "--host-name=testdc", f"--host-ip={self.host}"]
        domain += ["--dns-backend=NONE", f"--adminpass={PASSWORD}", f"--targetdir={self.folder}"]
        domain += [f"--option={name}={value}" for name, value in options.items()]
        run("samba-tool", "domain", "provision", f"--configfile={self.config}", *domain)

    def fill(self) -> None:
        self.change(BASE, lockoutThreshold="3")
        self.add_units()
        self.add_person("kleefleet", "kleefleet", unit=ELSEWHERE)
        self.add_group("Staff approvers", unit=ELSEWHERE)
        for unit, rights in RIGHTS.items():
            sddl = "".join(f"({right};{self.sid(FLEET)})" for right in rights)
            run("samba-tool", "dsacl", "set", f"--configfile={self.config}", f"--objectdn={unit}", f"--sddl={sddl}")

    def sid(self, dn: str) -> str:
        with self.as_administrator() as connection:
            connection.search(dn, "(objectClass=*)", ldap3.BASE, attributes=["objectSid"])
            return format_sid(connection.response[0]["raw_attributes"]["objectSid"][0])

    def log_in(self, dn: str, password: str = PASSWORD) -> str:
        connection = self.connect(dn, password)
        accepted, message = connection.bind(), connection.result["message"]
        connection.unbind()
        if "data 773" in message:
            return "must change"
        return "ok" if accepted else "refused"

    def _person(self, account: str) -> dict:
        login = {"sAMAccountName": account, "userPrincipalName": f"{account}@{DOMAIN}", "userAccountControl": "512"}
        return {"objectClass": "user", "unicodePwd": f'"{PASSWORD}"'.encode("utf-16-le"), **login}

    def _group(self, name: str, owner: str, members: list[str]) -> dict:
        return {
            "objectClass": "group",
            "sAMAccountName": re.sub(r"[,+*]", "", name),
            "managedBy": owner,
            "member": members,
        }
