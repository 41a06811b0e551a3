"""A real OpenLDAP server, with the password policy overlay unless it is asked to go without."""

from pathlib import Path

from shared.runtime.listener import free_port
from tests.integration.servers.base import BASE, ELSEWHERE, FLEET, GROUPS, PASSWORD, PEOPLE, DirectoryServer, program

POLICY = f"cn=policy,{ELSEWHERE}"
POLICY_CONTROL = "1.3.6.1.4.1.42.2.27.8.5.1"
CHANGE_AFTER_RESET = b"\x81\x01\x02"
# The rights, limits and indexes are those of docs/directory.md.
CONFIG = """\
include /etc/ldap/schema/core.schema
include /etc/ldap/schema/cosine.schema
include /etc/ldap/schema/inetorgperson.schema
include /etc/ldap/schema/nis.schema
modulepath /usr/lib/ldap
moduleload back_mdb
{policy}moduleload ppolicy
TLSCertificateFile {server.certificate}
TLSCertificateKeyFile {server.key}
security simple_bind=128

database mdb
suffix "{base}"
rootdn "{server.administrator}"
rootpw {password}
directory {server.folder}
maxsize 2147483648
dbnosync
index objectClass,uid,cn,mail,member,uniqueMember,memberUid,gidNumber,entryCSN eq
limits dn.exact="{fleet}" size.prtotal=unlimited
{policy}overlay ppolicy
{policy}ppolicy_default "{policy_entry}"

access to dn.subtree="{people}" attrs=userPassword by dn.exact="{fleet}" write by * break
access to attrs=userPassword by self write by anonymous auth
{policy}access to dn.subtree="{people}" attrs=pwdReset,pwdAccountLockedTime by dn.exact="{fleet}" write by * break
access to dn.base="{people}" attrs=children by dn.exact="{fleet}" add by * break
access to dn.one="{people}" attrs=entry by dn.exact="{fleet}" add by * break
access to dn.subtree="{groups}" attrs=member,uniqueMember,memberUid by dn.exact="{fleet}" write by * break
access to * by users read
"""


class Slapd(DirectoryServer):
    administrator = f"cn=admin,{BASE}"

    def __init__(self, folder: Path, *, policy: bool = True, more: str = "") -> None:
        super().__init__(folder, "127.0.0.1", free_port(), free_port())
        self.policy, self.config = policy, folder / "slapd.conf"
        names = {"base": BASE, "people": PEOPLE, "groups": GROUPS, "fleet": FLEET, "policy_entry": POLICY}
        self.config.write_text(
            CONFIG.format(server=self, password=PASSWORD, policy="" if policy else "#", **names) + more
        )
        self.argv = [program("slapd"), "-d", "0", "-f", self.config, "-h", f"{self.url} {self.starttls_url}"]

    def fill(self) -> None:
        self.add(BASE, objectClass=["dcObject", "organization"], o="Acme")
        self.add_units()
        if self.policy:
            rules = {"pwdMustChange": "TRUE", "pwdLockout": "TRUE", "pwdMaxFailure": "3"}
            self.add(POLICY, objectClass=["device", "pwdPolicy"], pwdAttribute="userPassword", **rules)
        self.add_person("kleefleet", "kleefleet", unit=ELSEWHERE)
        self.add_group("Staff approvers", unit=ELSEWHERE)

    def log_in(self, dn: str, password: str = PASSWORD) -> str:
        connection = self.connect(dn, password)
        accepted = connection.bind(controls=[(POLICY_CONTROL, False, None)])
        answer = connection.result.get("controls", {}).get(POLICY_CONTROL, {}).get("value") or b""
        connection.unbind()
        if not accepted:
            return "refused"
        return "must change" if answer.endswith(CHANGE_AFTER_RESET) else "ok"

    def _person(self, account: str) -> dict:
        return {"objectClass": "inetOrgPerson", "uid": account, "userPassword": PASSWORD}

    def _group(self, name: str, owner: str, members: list[str]) -> dict:
        # The class needs a member, so an empty group holds the empty name.
        return {"objectClass": "groupOfNames", "owner": owner, "member": members or [""]}
