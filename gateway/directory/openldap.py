"""OpenLDAP. Locks and passwords that must be changed are those of its `ppolicy` overlay."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from uuid import uuid4

from ldap3.core import results
from ldap3.utils.dn import escape_rdn

from gateway.directory.backend import NAME_ATTRIBUTES, Backend, new_person_attributes
from gateway.directory.entries import AccountState, NewAccount
from gateway.directory.errors import DirectoryRefusedError
from gateway.directory.names import all_of, any_of, domain_of, equals, starts_with
from gateway.directory.session import PASSWORD_POLICY, Edit, Record

LOCKED_FOR_GOOD = "000001010000Z"
YEAR_ZERO = "0000"
"""The server reads that lock as a time, which may also be written with seconds or without minutes."""
CLOCK_DIFFERENCE = timedelta(minutes=1)
"""Allowed between the gateway and the server, whose changes are numbered by its clock."""
NO_POLICY = "the server has no ppolicy overlay, so a lock or a password that must be changed cannot be set or proved"

_STATE = ("pwdAccountLockedTime", "pwdReset", "pwdChangedTime")
_SHARED = ("objectClass", "description", "mail")


class OpenLdap(Backend):
    title = "OpenLDAP"
    is_person = "(objectClass=inetOrgPerson)"
    is_group = "(|(objectClass=groupOfNames)(objectClass=groupOfUniqueNames)(objectClass=posixGroup))"
    account_attribute = "uid"
    owner_attribute = "owner"
    person_attributes = (
        *NAME_ATTRIBUTES,
        *_SHARED,
        *_STATE,
        "uid",
        "uidNumber",
        "gidNumber",
        "manager",
        "preferredLanguage",
    )
    group_attributes = (*_SHARED, "cn", "owner", "gidNumber")
    unseen_rights = "create accounts and set passwords"

    def has_address(self, address: str) -> str:
        return equals("mail", address)

    def uses_name(self, account: str) -> str:
        return any_of(equals("uid", account), starts_with("mail", f"{account}@"))

    def domain_names(self) -> set[str]:
        domain = domain_of(self.base)
        return {domain, domain.partition(".")[0]}

    def change_mark(self) -> str:
        return f"(entryCSN>={datetime.now(UTC) - CLOCK_DIFFERENCE:%Y%m%d%H%M%S}.000000Z#000000#000#000000)"

    def parents(self, record: Record) -> list[Record]:
        ways = [equals("member", record.dn), equals("uniqueMember", record.dn)]
        if record.is_a("inetOrgPerson"):
            by_account = [equals("memberUid", uid) for uid in record.texts("uid")]
            primary = [equals("gidNumber", number) for number in record.texts("gidNumber")]
            ways += [all_of("(objectClass=posixGroup)", way) for way in (*by_account, *primary)]
        return self.groups(any_of(*ways))

    def member_names(self, group: Record) -> Iterator[str]:
        if listed := self.session.read(group.dn, ["member", "uniqueMember", "memberUid"]):
            yield from listed.texts("member") + listed.texts("uniqueMember")
            for uid in listed.texts("memberUid"):
                yield from (person.dn for person in self.people(equals("uid", uid)))

    def is_privileged(self, record: Record) -> bool:
        """Only root's numbers say so. The rest is known from `directory.protected_groups`."""
        return "0" in (record.text("uidNumber"), record.text("gidNumber"))

    def state(self, person: Record) -> AccountState:
        locked_at = person.text("pwdAccountLockedTime")
        is_for_good = locked_at.startswith(YEAR_ZERO)
        return AccountState(
            enabled=not is_for_good,
            locked=bool(locked_at) and not is_for_good,
            must_change=person.text("pwdReset") == "TRUE",
            password_version=person.text("pwdChangedTime"),
        )

    def require_account_states(self) -> None:
        if PASSWORD_POLICY not in self.session.root.texts("supportedControl"):
            raise DirectoryRefusedError(NO_POLICY)

    def lacking_rights(self, person: Record | None, group: Record | None) -> list[str]:
        """The server checks rights before values, so each is tried by deleting a value that cannot be there."""
        trials = []
        if group:
            nobody = Record(f"cn={uuid4()}", {"uid": [uuid4().hex.encode()]})
            trials.append((group.dn, Edit("MODIFY_DELETE", *_listing(group, nobody))))
        if person and PASSWORD_POLICY in self.session.root.texts("supportedControl"):
            trials.append((person.dn, Edit("MODIFY_DELETE", "pwdAccountLockedTime", ["19000101000000Z"])))
            trials.append((person.dn, Edit("MODIFY_DELETE", "pwdReset", ["TRUE", "FALSE"])))  # It holds only one.
        denied = results.RESULT_INSUFFICIENT_ACCESS_RIGHTS
        expected = (denied, results.RESULT_NO_SUCH_ATTRIBUTE)
        refused = (trial for trial in trials if self.session.modify(*trial, accept=expected) == denied)
        return [f"write {edit.attribute} of {dn}" for dn, edit in refused]

    def add_member(self, group: Record, person: Record) -> None:
        edit = Edit("MODIFY_ADD", *_listing(group, person))
        self.session.modify(group.dn, edit, accept=[results.RESULT_ATTRIBUTE_OR_VALUE_EXISTS])

    def remove_member(self, group: Record, person: Record) -> None:
        edit = Edit("MODIFY_DELETE", *_listing(group, person))
        if self.session.modify(group.dn, edit, accept=[results.RESULT_OBJECT_CLASS_VIOLATION]):
            # The group's class needs a member, so the empty name takes the place of the last one.
            self.session.modify(group.dn, Edit("MODIFY_ADD", edit.attribute, [""]), edit)

    def create(self, new: NewAccount, password: str) -> None:
        """The entry has no password until the second write, so nobody can log in to half an account."""
        dn = f"uid={escape_rdn(new.account)},{self.settings.people}"
        names = {"uid": new.account, "cn": f"{new.given_name} {new.surname}", "departmentNumber": new.department}
        self.session.add(dn, new_person_attributes(new) | {"objectClass": "inetOrgPerson", **names})
        try:
            self.set_password(Record(dn, {}), password)
        except DirectoryRefusedError:
            with suppress(DirectoryRefusedError):
                self.disable(Record(dn, {}))
            raise

    def disable(self, person: Record) -> None:
        # The lock alone holds only under a policy with `pwdLockout`. It comes last, as a password's change lifts it.
        self.session.modify(person.dn, Edit("MODIFY_DELETE", "userPassword"), accept=[results.RESULT_NO_SUCH_ATTRIBUTE])
        self.session.modify(person.dn, Edit("MODIFY_REPLACE", "pwdAccountLockedTime", [LOCKED_FOR_GOOD]))

    def unlock(self, person: Record) -> None:
        # By its value, so that this cannot undo a disabling that came in between.
        edit = Edit("MODIFY_DELETE", "pwdAccountLockedTime", person.raw("pwdAccountLockedTime"))
        self.session.modify(person.dn, edit, accept=[results.RESULT_NO_SUCH_ATTRIBUTE])

    def set_password(self, person: Record, password: str) -> None:
        self.session.set_password(person.dn, password)
        self.session.modify(person.dn, Edit("MODIFY_REPLACE", "pwdReset", ["TRUE"]))


def _listing(group: Record, person: Record) -> tuple[str, list[str]]:
    """The attribute and the value by which this class of group lists the person."""
    if group.is_a("groupOfNames"):
        return "member", [person.dn]
    if group.is_a("groupOfUniqueNames"):
        return "uniqueMember", [person.dn]
    return "memberUid", [person.text("uid")]
