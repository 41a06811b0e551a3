"""Active Directory, whether Windows or Samba serves it."""

import time
from collections.abc import Iterator

from ldap3.core import results
from ldap3.protocol.formatters.formatters import format_sid
from ldap3.utils.dn import escape_rdn

from gateway.directory.backend import NAME_ATTRIBUTES, Backend, new_person_attributes
from gateway.directory.entries import AccountState, NewAccount
from gateway.directory.errors import DirectoryRefusedError
from gateway.directory.names import any_of, domain_of, equals, starts_with
from gateway.directory.session import Edit, Record
from shared.locales.explanations import Explanation

CAPABILITY = "1.2.840.113556.1.4.800"
DISABLED, LOCKED_OUT, NORMAL_ACCOUNT = 0x2, 0x10, 0x200
LONGEST_CN = 64
# Windows counts time in tenths of a microsecond since 1601.
TICKS_PER_SECOND, SECONDS_FROM_1601_TO_1970 = 10**7, 11_644_473_600

# Names are translated and can be changed, so privilege is told by the last number of the SID.
PRIVILEGED_IN_DOMAIN = {
    498: "Enterprise Read-only Domain Controllers",
    500: "Administrator",
    502: "krbtgt",
    512: "Domain Admins",
    516: "Domain Controllers",
    517: "Cert Publishers",
    518: "Schema Admins",
    519: "Enterprise Admins",
    520: "Group Policy Creator Owners",
    521: "Read-only Domain Controllers",
    522: "Cloneable Domain Controllers",
    526: "Key Admins",
    527: "Enterprise Key Admins",
}
# Every other built-in group gives some power over the domain controllers.
ORDINARY_BUILT_IN = {545: "Users", 546: "Guests", 554: "Pre-Windows 2000 Compatible Access", 574: "Certificate DCOM"}
# These have no fixed number, and are not translated.
PRIVILEGED_NAMES = {
    "dnsadmins",
    "organization management",
    "exchange windows permissions",
    "exchange trusted subsystem",
}

_SECURITY = ("objectClass", "objectSid", "adminCount", "memberOf", "sAMAccountName", "description", "mail")
_STATE = ("userAccountControl", "msDS-User-Account-Control-Computed", "pwdLastSet", "msDS-KeyVersionNumber")
_PERSONAL = ("primaryGroupID", "manager", "preferredLanguage", "accountExpires")


def is_privileged_sid(sid: str) -> bool:
    authority, _, last = sid.rpartition("-")
    if authority == "S-1-5-32":
        return int(last) not in ORDINARY_BUILT_IN
    return int(last) in PRIVILEGED_IN_DOMAIN


class ActiveDirectory(Backend):
    title = "Active Directory"
    is_person = "(sAMAccountType=805306368)"  # Users, without computers, contacts and trusts.
    is_group = "(objectClass=group)"
    account_attribute = "sAMAccountName"
    owner_attribute = "managedBy"
    person_attributes = (*NAME_ATTRIBUTES, *_SECURITY, *_STATE, *_PERSONAL)
    group_attributes = (*_SECURITY, "cn", "managedBy")
    unseen_rights = "reset passwords"

    def has_address(self, address: str) -> str:
        alias = equals("proxyAddresses", f"smtp:{address}")
        return any_of(equals("mail", address), equals("userPrincipalName", address), alias)

    def uses_name(self, account: str) -> str:
        addresses = (starts_with(attribute, f"{account}@") for attribute in ("mail", "userPrincipalName"))
        return any_of(equals("sAMAccountName", account), *addresses, starts_with("proxyAddresses", f"smtp:{account}@"))

    def domain_names(self) -> set[str]:
        partitions = f"CN=Partitions,{self.session.root.text('configurationNamingContext')}"
        domains = self.session.search(partitions, equals("nCName", self.base), ["nETBIOSName"])
        return {domain_of(self.base), *(each.text("nETBIOSName").lower() for each in domains)}

    def change_mark(self) -> str:
        root = self.session.read("", ["highestCommittedUSN"])
        return f"(uSNChanged>={root.number('highestCommittedUSN') + 1 if root else 0})"

    def parents(self, record: Record) -> Iterator[Record]:
        for dn in record.texts("memberOf"):
            if not (group := self.read_group(dn)):
                raise DirectoryRefusedError(Explanation("unreadable_group", name=record.dn, group=dn))
            yield group
        # `memberOf` leaves out the primary group.
        if primary := record.number("primaryGroupID"):
            sid = self._sid(record)[:-4] + primary.to_bytes(4, "little")
            if not (groups := self.groups(equals("objectSid", sid))):
                raise DirectoryRefusedError(Explanation("unreadable_primary_group", name=record.dn))
            yield from groups

    def member_names(self, group: Record) -> Iterator[str]:
        is_primary = equals("primaryGroupID", str(int.from_bytes(self._sid(group)[-4:], "little")))
        members = self.session.search(self.base, any_of(equals("memberOf", group.dn), is_primary), ["cn"])
        return iter([member.dn for member in members])

    def is_privileged(self, record: Record) -> bool:
        if record.number("adminCount") or record.text("sAMAccountName").lower() in PRIVILEGED_NAMES:
            return True
        return is_privileged_sid(format_sid(self._sid(record)))

    def _sid(self, record: Record) -> bytes:
        if not record.raw("objectSid"):
            raise DirectoryRefusedError(Explanation("unreadable_sid", name=record.dn))
        return record.raw("objectSid")[0]

    def state(self, person: Record) -> AccountState:
        return AccountState(
            enabled=not person.number("userAccountControl") & DISABLED,
            # `lockoutTime` stays set after a lockout has run out.
            locked=bool(person.number("msDS-User-Account-Control-Computed") & LOCKED_OUT),
            must_change=person.text("pwdLastSet") == "0",
            password_version=person.text("msDS-KeyVersionNumber"),
        )

    def has_expired(self, person: Record) -> bool:
        now = (time.time() + SECONDS_FROM_1601_TO_1970) * TICKS_PER_SECOND
        return 0 < person.number("accountExpires") <= now  # Both 0 and the largest number mean never.

    def lacking_rights(self, person: Record | None, group: Record | None) -> list[str]:
        writes = [(group, "member"), *((person, name) for name in ("userAccountControl", "lockoutTime", "pwdLastSet"))]
        lacking = [
            f"write {attribute} of {entry.dn}"
            for entry, attribute in writes
            if entry and attribute not in self._effective(entry.dn, "allowedAttributesEffective")
        ]
        if "user" not in self._effective(self.settings.people or "", "allowedChildClassesEffective"):
            lacking.append(f"create users in {self.settings.people}")
        return lacking

    def _effective(self, dn: str, attribute: str) -> list[str]:
        record = self.session.read(dn, [attribute])
        return record.texts(attribute) if record else []

    def add_member(self, group: Record, person: Record) -> None:
        there = (results.RESULT_ENTRY_ALREADY_EXISTS, results.RESULT_ATTRIBUTE_OR_VALUE_EXISTS)
        self.session.modify(group.dn, Edit("MODIFY_ADD", "member", [person.dn]), accept=there)

    def remove_member(self, group: Record, person: Record) -> None:
        self.session.modify(group.dn, Edit("MODIFY_DELETE", "member", [person.dn]))

    def create(self, new: NewAccount, password: str) -> None:
        """One write makes the whole account, so there is never half of one."""
        domain = self.settings.account_domain or domain_of(self.base)
        login = {"sAMAccountName": new.account, "userPrincipalName": f"{new.account}@{domain}"}
        state = {"userAccountControl": str(NORMAL_ACCOUNT), "pwdLastSet": "0"}
        attributes = new_person_attributes(new) | {"objectClass": "user", "department": new.department}
        self.session.add(self._free_dn(new), {**attributes, **login, **state, "unicodePwd": _encoded(password)})

    def _free_dn(self, new: NewAccount) -> str:
        name = f"{new.given_name} {new.surname}"
        dn = f"CN={escape_rdn(name)},{self.settings.people}"
        if len(name) > LONGEST_CN or self.session.read(dn, ["cn"]):
            return f"CN={escape_rdn(new.account)},{self.settings.people}"
        return dn

    def disable(self, person: Record) -> None:
        flags = person.number("userAccountControl") | DISABLED
        self.session.modify(person.dn, Edit("MODIFY_REPLACE", "userAccountControl", [str(flags)]))

    def unlock(self, person: Record) -> None:
        self.session.modify(person.dn, Edit("MODIFY_REPLACE", "lockoutTime", ["0"]))

    def set_password(self, person: Record, password: str) -> None:
        self.session.modify(
            person.dn,
            Edit("MODIFY_REPLACE", "unicodePwd", [_encoded(password)]),
            Edit("MODIFY_REPLACE", "pwdLastSet", ["0"]),
            Edit("MODIFY_REPLACE", "lockoutTime", ["0"]),
        )


def _encoded(password: str) -> bytes:
    return f'"{password}"'.encode("utf-16-le")
