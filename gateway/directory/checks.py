"""What `doctor` asks of the directory: the bind, the units, the rights and the owners. Nothing is changed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import islice
from typing import Literal

from gateway.directory.backend import Backend
from gateway.directory.connector import Directory
from gateway.directory.errors import (
    AnswerLostError,
    DirectoryDownError,
    DirectoryRefusedError,
    ReferredError,
    ServerFailedError,
)
from gateway.directory.guards import Guards, bind_accounts
from gateway.directory.nesting import Ancestry, people_in
from gateway.directory.openldap import OpenLdap
from gateway.directory.session import Record
from gateway.findings import Finding

MOST_NAMED = 5
MOST_SAMPLED = 20
MOST_OWNERS = 500
SEE_RIGHTS = "docs/directory.md lists the rights that the account needs."
_FAILURES = (ServerFailedError, ReferredError, AnswerLostError, DirectoryDownError, DirectoryRefusedError)


def _finding(grade: Literal["ok", "note", "warn", "fail"], found: object, remedy: str = "") -> Finding:
    return Finding(grade=grade, found=str(found), remedy=remedy)


def check_directory(directory: Directory) -> list[Finding]:
    findings = [_check_server(directory, url) for url in directory.servers.urls]
    if not any(finding.grade == "ok" for finding in findings):
        return findings
    # While one server answers, the fleet works.
    findings = [each if each.grade == "ok" else _finding("warn", each.found, each.remedy) for each in findings]
    try:
        return findings + directory.servers.run(
            lambda session: list(_check_contents(directory.backend(session), directory.approver_groups))
        )
    except _FAILURES as error:
        return [*findings, _finding("fail", error, SEE_RIGHTS)]


def _check_server(directory: Directory, url: str) -> Finding:
    try:
        with closing(directory.servers.connect(url)) as session:
            return _finding("ok", f"{url} is {directory.backend(session).title}, and accepts the account.")
    except _FAILURES as error:
        return _finding("fail", error, "Check directory.url, directory.ca_file, directory.user and its password.")


def _check_contents(backend: Backend, approver_groups: Sequence[str]) -> Iterator[Finding]:
    if absent := list(_absent_names(backend, approver_groups)):
        yield from absent
        return
    groups = list(backend.session.search(backend.settings.groups or "", backend.is_group, backend.group_attributes))
    yield from _check_protection(backend)
    yield from _check_rights(backend, Guards(backend, approver_groups), groups)
    yield from _check_staff(backend)
    yield from _check_owners(backend, groups)


def _absent_names(backend: Backend, approver_groups: Sequence[str]) -> Iterator[Finding]:
    settings, remedy = backend.settings, "Correct the name, or let the account read it. Until then nothing is changed."
    for key, unit in (("people", settings.people), ("groups", settings.groups)):
        if not backend.session.read(unit or "", ["objectClass"]):
            yield _finding("fail", f"directory.{key}: {unit} cannot be found.", remedy)
    for group in filter(None, (settings.staff_approvers, *settings.protected_groups, *approver_groups)):
        if not backend.read_group(group):
            yield _finding("fail", f"The group {group} cannot be found.", remedy)


def _check_protection(backend: Backend) -> Iterator[Finding]:
    own_groups = (record for own in bind_accounts(backend) for record in Ancestry(backend, own).records.values())
    if any(map(backend.is_privileged, own_groups)):
        yield _finding("warn", "The fleet's account is privileged, and need not be.", SEE_RIGHTS)
    if not isinstance(backend, OpenLdap):
        return
    if not backend.settings.protected_groups:
        found = "OpenLDAP does not say which groups are privileged, and none is listed."
        yield _finding("warn", found, "List your administrators' groups in directory.protected_groups.")
    try:
        backend.require_account_states()
    except DirectoryRefusedError as error:
        yield _finding("warn", f"Only access is handled: {error}.", "Load the ppolicy overlay.")
        return
    strict = "(&(objectClass=pwdPolicy)(pwdMustChange=TRUE))"
    if not list(backend.session.search(backend.base, strict, ["cn"])):
        found = "No password policy with pwdMustChange can be seen, so nobody is made to change a new password."
        yield _finding("warn", found, "Set pwdMustChange: TRUE in the policy.")


def _check_rights(backend: Backend, guards: Guards, groups: Sequence[Record]) -> Iterator[Finding]:
    people = backend.session.search(backend.settings.people or "", backend.is_person, ["cn"])
    person, group = _first_allowed(people, guards.person), _first_allowed(groups, guards.group)
    for sample, noun in ((person, "account"), (group, "group")):
        if not sample:
            yield _finding("warn", f"No {noun} that the fleet may change was found.", f"Check the {noun}s' unit.")
    if lacking := backend.lacking_rights(person, group):
        yield _finding("fail", f"The account may not {', nor '.join(lacking)}.", SEE_RIGHTS)
    elif person and group:
        yield _finding("ok", f"The account may change {group.text('cn')} and {backend.as_person(person).account}.")
    yield _finding("note", f"The right to {backend.unseen_rights} shows only when it is used.")


def _first_allowed(records: Iterable[Record], guard: Callable[[str], Record]) -> Record | None:
    for record in islice(records, MOST_SAMPLED):
        with suppress(DirectoryRefusedError):
            return guard(record.dn)
    return None


def _check_staff(backend: Backend) -> Iterator[Finding]:
    staff = backend.settings.staff_approvers
    if not (staff and any(person.mail for person in people_in(backend, staff))):
        remedy = "Set directory.staff_approvers to a group whose members have addresses."
        yield _finding("warn", "Nobody can be asked about joiners and leavers, so an operator decides.", remedy)


def _check_owners(backend: Backend, records: Sequence[Record]) -> Iterator[Finding]:
    groups = [backend.as_group(record) for record in records]
    owners = list(dict.fromkeys(group.owner for group in groups if group.owner))
    silent = {owner for owner in owners[:MOST_OWNERS] if not any(each.mail for each in people_in(backend, owner))}
    unowned = [group.name for group in groups if not group.owner]
    unreachable = [group.name for group in groups if group.owner in silent]
    if unowned:
        remedy = f"The person's manager is asked instead. Set {backend.owner_attribute} on each."
        yield _finding("warn", f"Groups with no owner: {_some(unowned)}.", remedy)
    if unreachable:
        found = f"Groups whose owner is gone, disabled or has no address: {_some(unreachable)}."
        yield _finding("warn", found, "Give the owner a mail attribute, or name another.")
    if len(owners) > MOST_OWNERS:
        yield _finding("note", f"Only {MOST_OWNERS} of the {len(owners)} owners were checked.")
    elif groups and not (unowned or unreachable):
        yield _finding("ok", "Every managed group has an owner with an address.")


def _some(names: Sequence[str]) -> str:
    rest = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    return ", ".join(sorted(names)[:MOST_NAMED]) + rest
