"""What the fleet may never change, whatever its bind account could do."""

from collections.abc import Sequence

from gateway.directory.backend import Backend
from gateway.directory.entries import Change
from gateway.directory.errors import DirectoryRefusedError
from gateway.directory.names import NameKey, any_of, equals, is_under, looks_distinguished, name_key
from gateway.directory.nesting import Ancestry
from gateway.directory.session import Record
from shared.locales.explanations import Explanation


def bind_accounts(backend: Backend) -> list[Record]:
    """The entries that `directory.user` may stand for. OpenLDAP's root name has none."""
    user = backend.settings.user or ""
    if looks_distinguished(user):
        entry = backend.read_person(user) or backend.session.read(user, ["objectClass"])
        return [entry] if entry else []
    account = user.rpartition("\\")[2].partition("@")[0]
    return backend.people(any_of(equals(backend.account_attribute, account), backend.has_address(user)))


class Guards:
    """Each check reads the directory afresh, and raises DirectoryRefusedError with its reason."""

    def __init__(self, backend: Backend, approver_groups: Sequence[str]) -> None:
        self._backend, self._settings = backend, backend.settings
        self._approver_groups = [*filter(None, [self._settings.staff_approvers]), *approver_groups]

    def person(self, dn: str, change: Change | None = None) -> Record:
        """The account, if it may be changed."""
        if not (person := self._backend.read_person(dn)):
            raise DirectoryRefusedError(Explanation("not_an_account", name=dn))
        name = person.text(self._backend.account_attribute) or person.dn
        if not is_under(person.dn, self._settings.people):
            raise DirectoryRefusedError(Explanation("outside", name=name, setting="directory.people"))
        if name_key(person.dn) in {name_key(own.dn) for own in bind_accounts(self._backend)}:
            raise DirectoryRefusedError(Explanation("own_account", name=name))
        ancestry = self._unprivileged(person, name)
        # Whoever is shown the new password could read this person's mail, and approve in their name.
        if change == "reset_password" and (group := self._first_of(self._approver_groups, ancestry)):
            raise DirectoryRefusedError(Explanation("approver", name=name, group=group))
        if change in ("disable_account", "unlock_account", "reset_password"):
            self._backend.require_account_states()
        # On OpenLDAP an unlock or a new password would let a leaver in again.
        if change in ("add_member", "unlock_account", "reset_password") and not self._backend.state(person).enabled:
            raise DirectoryRefusedError(Explanation("disabled", name=name))
        return person

    def group(self, dn: str) -> Record:
        """The group, if its members may be changed."""
        if not (group := self._backend.read_group(dn)):
            raise DirectoryRefusedError(Explanation("not_a_group", name=dn))
        name = group.text("cn")
        if not is_under(group.dn, self._settings.groups):
            raise DirectoryRefusedError(Explanation("outside", name=name, setting="directory.groups"))
        if approvers := self._first_of(self._approver_groups, self._unprivileged(group, name)):
            raise DirectoryRefusedError(Explanation("approver_group", name=name, group=approvers))
        for own in bind_accounts(self._backend):
            if name_key(group.dn) in Ancestry(self._backend, own).records:
                raise DirectoryRefusedError(Explanation("own_group", name=name))
        return group

    def _unprivileged(self, entry: Record, name: str) -> Ancestry:
        ancestry = Ancestry(self._backend, entry)
        for record in ancestry.records.values():
            if self._backend.is_privileged(record):
                if record.dn == entry.dn:
                    raise DirectoryRefusedError(Explanation("privileged", name=name))
                raise DirectoryRefusedError(Explanation("privileged_through", name=name, group=record.text("cn")))
        if protected := self._first_of(self._settings.protected_groups, ancestry):
            raise DirectoryRefusedError(Explanation("protected", name=name, group=protected))
        return ancestry

    def _first_of(self, groups: Sequence[str], ancestry: Ancestry) -> str | None:
        keys = map(self._existing, groups)
        return next((ancestry.records[key].text("cn") for key in keys if key in ancestry.records), None)

    def _existing(self, dn: str) -> NameKey:
        """A group that was renamed or misspelt would otherwise lose its protection in silence."""
        if not (group := self._backend.read_group(dn)):
            raise DirectoryRefusedError(Explanation("protected_is_missing", group=dn))
        return name_key(group.dn)
