"""The practice company in a real directory, and that directory's facts as its administrator reads them."""

import ldap3

from practice.requests.stories import company
from tests.integration.servers.base import BASE, ELSEWHERE, GROUPS, PEOPLE, STAFF
from tests.integration.servers.samba import DOMAIN_ADMINS, Samba

ADMINISTRATORS = f"cn=Administradores,{ELSEWHERE}"
"""OpenLDAP has no administrators' group of its own, so the settings name this one."""
DISABLED_FOR_GOOD = "000001010000Z"
AD_ATTRIBUTES = ["cn", "member", "sAMAccountName", "userAccountControl", "lockoutTime", "pwdLastSet"]
OPENLDAP_ATTRIBUTES = ["cn", "member", "uid", "pwdAccountLockedTime", "pwdReset"]


def person(account):
    return f"cn={account},{PEOPLE}" if account else ""


def group(name):
    return f"cn={name},{GROUPS}"


def make_privileged(server, dn):
    server.add_member(DOMAIN_ADMINS if isinstance(server, Samba) else ADMINISTRATORS, dn)


def fill(server):
    server.add_group("Administradores", unit=ELSEWHERE)
    found = company()
    for account, each in found.people.items():
        server.add_person(account, each.name, person(each.manager))
        if each.locked:
            server.lock_out(person(account))
    for name, each in found.groups.items():
        server.add_group(name, each.description, person(each.owner), map(person, each.members))
        if each.privileged:
            make_privileged(server, group(name))
    for account in found.staff_approvers:
        server.add_member(STAFF, person(account))


def entries(server):
    """Every account and group of the whole directory, in and outside the managed units."""
    is_ad = isinstance(server, Samba)
    kinds = "(|(objectClass=person)(objectClass=group))" if is_ad else "(|(uid=*)(objectClass=groupOfNames))"
    with server.as_administrator() as connection:
        connection.search(BASE, kinds, ldap3.SUBTREE, attributes=AD_ATTRIBUTES if is_ad else OPENLDAP_ATTRIBUTES)
        return {
            each["dn"].lower(): {
                name: [one.decode() for one in values] for name, values in attributes.items() if values
            }
            for each in connection.response
            if (attributes := each.get("raw_attributes"))
        }


def name_of(entry):
    return (entry.get("sAMAccountName") or entry.get("uid") or entry["cn"])[0]


def facts(server):
    found, everything = set(), entries(server)
    for entry in everything.values():
        name, locked_at = name_of(entry), entry.get("pwdAccountLockedTime")
        states = {
            "exists": True,
            "disabled": int(entry.get("userAccountControl", [0])[0]) & 2 or locked_at == [DISABLED_FOR_GOOD],
            "locked": entry.get("lockoutTime", ["0"]) != ["0"] or locked_at not in (None, [DISABLED_FOR_GOOD]),
            "must change": entry.get("pwdLastSet") == ["0"] or entry.get("pwdReset") == ["TRUE"],
        }
        found |= {f"{name} {state}" for state, holds in states.items() if holds}
        members = (everything[dn.lower()] for dn in entry.get("member", ()) if dn.lower() in everything)
        found |= {f"{name_of(member)} in {name}" for member in members}
    return frozenset(found)


def opens(server, account, password):
    """The password is the account's, and must be changed at this login."""
    dns = [dn for dn, entry in entries(server).items() if name_of(entry) == account]
    return [server.log_in(dn, password) for dn in dns] == ["must change"]
