"""Named operators and sign-on sessions, each known by the hash of its token."""

import time

from gateway.errors import RequestRefusedError
from gateway.storage.db import Database
from shared.gateway.people import Credential, NewOperator, Person, name_conflict, new_token, token_digest


class Operators:
    def __init__(self, db: Database) -> None:
        self._db = db

    def holder_of(self, token: str) -> Person | None:
        row = self._db.one("SELECT record FROM credentials WHERE digest = ?", token_digest(token))
        found = Credential.model_validate_json(row[0]) if row else None
        return found.person if found and found.works_at(time.time()) else None

    def credentials(self) -> list[Credential]:
        """Oldest first, without the sessions that are over."""
        return [each for each in self._stored() if each.suspended or each.works_at(time.time())]

    def add(self, operator: NewOperator, by: Person) -> str:
        if conflict := name_conflict(operator.name, self.credentials()):
            raise RequestRefusedError(409, "conflict", conflict)
        return self._issue(Person(name=operator.name, role=operator.role), added_by=by.name)

    def begin_session(self, person: Person, seconds: float) -> str:
        for each in self._stored():
            if each.expires is not None and not each.works_at(time.time()):
                self._delete(each.digest)
        return self._issue(person, expires=time.time() + seconds)

    def end_session(self, token: str) -> None:
        self._delete(token_digest(token))

    def remove(self, name: str) -> Person:
        """End the operator's token, and every session of a person of that name."""
        found = self._named(name)
        for each in found:
            self._delete(each.digest)
        return found[0].person

    def confirm(self, name: str) -> Person | None:
        """Let an operator whom a backup brought back act again. None if they already could."""
        suspended = [each for each in self._named(name) if each.suspended]
        for each in suspended:
            self._save(each.model_copy(update={"suspended": False}))
        return suspended[0].person if suspended else None

    def suspend_all(self) -> list[Person]:
        """End every session, and suspend every operator. Gives those operators."""
        operators = [each for each in self._stored() if each.expires is None]
        self._db.run("DELETE FROM credentials")
        for each in operators:
            self._save(each.model_copy(update={"suspended": True}))
        return [each.person for each in operators]

    def _named(self, name: str) -> list[Credential]:
        if found := [each for each in self.credentials() if each.person.name.casefold() == name.casefold()]:
            return found
        raise RequestRefusedError(404, "not_found", f"there is no operator named {name!r}")

    def _stored(self) -> list[Credential]:
        found = (Credential.model_validate_json(row[0]) for row in self._db.run("SELECT record FROM credentials"))
        return sorted(found, key=lambda each: each.added)

    def _issue(self, person: Person, *, added_by: str = "", expires: float | None = None) -> str:
        token = new_token()
        self._save(
            Credential(digest=token_digest(token), person=person, added=time.time(), added_by=added_by, expires=expires)
        )
        return token

    def _save(self, credential: Credential) -> None:
        statement = "INSERT OR REPLACE INTO credentials VALUES (?, ?)"
        self._db.run(statement, credential.digest, credential.model_dump_json())

    def _delete(self, digest: str) -> None:
        self._db.run("DELETE FROM credentials WHERE digest = ?", digest)
