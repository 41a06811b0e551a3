"""The company in the practice directory, and the facts that the directory itself holds about it."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from practice.directory.server import ADMINISTRATORS, STAFF, PracticeDirectory
from practice.requests.approvers import Facts
from practice.requests.stories import company
from practice.sample import DOMAIN


class CompanyDirectory:
    def __init__(self, server: PracticeDirectory) -> None:
        self.server = server
        self.groups = {"Staff approvers": STAFF, "Administrators": ADMINISTRATORS}
        """Each group's distinguished name, by its name."""

    def fill(self) -> None:
        server, described = self.server, company()
        people: dict[str, str] = {}
        for account, person in described.people.items():
            people[account] = server.add_person(account, person.name, people[person.manager] if person.manager else "")
            if person.locked:
                server.lock_out(people[account])
        for name, group in described.groups.items():
            members = [people[account] for account in group.members]
            self.groups[name] = server.add_group(name, group.description, people[group.owner], members)
            if group.privileged:
                server.add_member(ADMINISTRATORS, self.groups[name])
        for account in described.staff_approvers:
            server.add_member(STAFF, people[account])

    def facts(self) -> Facts:
        server = self.server
        found: set[str] = set()
        with server.lock:
            for account, dn in server.people().items():
                states = {
                    "exists": True,
                    "disabled": not server.is_enabled(dn),
                    "locked": server.is_locked(dn),
                    "must change": server.must_change(dn),
                    **{f"in {name}": server.is_member(dn, group) for name, group in self.groups.items()},
                }
                found |= {f"{account} {state}" for state, holds in states.items() if holds}
        return frozenset(found)

    def opens(self, account: str, password: str) -> bool:
        """The password is the account's, and must be changed at this login."""
        dn = self.server.people().get(account)
        return dn is not None and self.server.log_in(dn, password) == "must change"

    def repeated_writes(self) -> list[str]:
        repeated = (write for write, times in Counter(self.server.writes).items() if times > 1)
        return [" ".join([write.operation, write.dn, write.attribute, *write.values]) for write in repeated]


@contextmanager
def serve_company(port: int = 0, password: str = "") -> Iterator[CompanyDirectory]:
    with PracticeDirectory(DOMAIN.removeprefix("@"), port, password) as server:
        directory = CompanyDirectory(server)
        directory.fill()
        yield directory
