"""Following groups within groups, upwards and downwards. A directory may hold cycles."""

from gateway.directory.backend import Backend
from gateway.directory.entries import Membership, Person
from gateway.directory.names import NameKey, any_of, equals, is_under, name_key
from gateway.directory.session import Record


class Ancestry:
    """Every group that an entry is in, however deeply and in whichever unit."""

    def __init__(self, backend: Backend, entry: Record) -> None:
        self._entry = name_key(entry.dn)
        self.records = {self._entry: entry}
        """The entry itself, and then its groups, nearest first."""
        self._parents: dict[NameKey, list[NameKey]] = {}
        waiting = [entry]
        for record in waiting:
            parents = {name_key(parent.dn): parent for parent in backend.parents(record)}
            self._parents[name_key(record.dn)] = list(parents)
            waiting += [parent for key, parent in parents.items() if key not in self.records]
            self.records = self.records | parents

    def membership(self, group: str) -> Membership:
        wanted, direct = name_key(group), self._parents[self._entry]
        others = (key for key in direct if key != wanted and wanted in self._above(key))
        return Membership(wanted in direct, tuple(sorted(self.records[key].text("cn") for key in others)))

    def _above(self, start: NameKey) -> set[NameKey]:
        found, waiting = set(), [start]
        for key in waiting:
            waiting += [parent for parent in self._parents[key] if parent not in found]
            found.update(self._parents[key])
        return found


def owns_groups(backend: Backend, group: Record) -> bool:
    """Whether the group's members own a managed group, through it or through a group that it is in."""
    owners = (equals(backend.owner_attribute, each.dn) for each in Ancestry(backend, group).records.values())
    return any(is_under(owned.dn, backend.settings.groups) for owned in backend.groups(any_of(*owners)))


def people_in(backend: Backend, dn: str) -> list[Person]:
    """The enabled people in a group and in the groups within it. A person's own name gives that person."""
    people, seen, waiting = [], set(), [dn]
    for name in waiting:
        if name_key(name) in seen:
            continue
        seen.add(name_key(name))
        if person := backend.read_person(name):
            people.append(backend.as_person(person))
        elif group := backend.read_group(name):
            waiting += backend.member_names(group)
    return sorted((person for person in people if person.enabled), key=lambda person: person.account)
