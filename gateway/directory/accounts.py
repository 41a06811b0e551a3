"""New accounts: their names, their passwords, and how far a request's account has come."""

import re
from collections.abc import Iterator
from typing import Literal

from anyascii import anyascii

from gateway.directory.backend import Backend, creation_mark
from gateway.directory.entries import NewAccount
from gateway.directory.errors import DirectoryRefusedError
from gateway.directory.names import all_of, equals, is_under, starts_with
from gateway.directory.search.people import PARTICLES
from gateway.directory.session import Record
from shared.locales.explanations import Explanation

Creation = Literal["missing", "incomplete", "created", "changed", "taken"]

LONGEST_ACCOUNT = 20
"""Active Directory's limit."""
MOST_NAMESAKES = 999
ACCOUNT = re.compile(r"[a-z0-9]([a-z0-9._-]{0,18}[a-z0-9])?", re.IGNORECASE)


def account_names(given_name: str, surname: str) -> Iterator[str]:
    """`maria.cruz`, `maria.cruz2` and so on, for María José de la Cruz Soto."""
    stem = ".".join(filter(None, map(_first_word, (given_name, surname))))
    if not stem:
        raise DirectoryRefusedError(Explanation("no_letters"))
    for number in ("", *map(str, range(2, MOST_NAMESAKES + 1))):
        yield stem[: LONGEST_ACCOUNT - len(number)].rstrip(".") + number


def _first_word(name: str) -> str:
    words = re.sub(r"[^a-z0-9\s]", "", anyascii(name).lower()).split()
    return next((word for word in words if word not in PARTICLES), "".join(words))


def free_account(backend: Backend, given_name: str, surname: str, reference: str) -> str:
    """A name that nobody uses, or else the account that was already made for this request."""
    names = list(account_names(given_name, surname))
    stem = names[-1].removesuffix(str(MOST_NAMESAKES))
    made = all_of(starts_with(backend.account_attribute, stem), equals("description", creation_mark(reference)))
    for person in backend.people(made):
        if (account := person.text(backend.account_attribute)) in names:
            return account
    for account in names:
        if not _users_of(backend, account):
            return account
    raise DirectoryRefusedError(Explanation("names_taken", name=names[0]))


def _users_of(backend: Backend, account: str) -> list[Record]:
    return list(backend.session.search(backend.base, backend.uses_name(account), backend.person_attributes))


def creation(backend: Backend, account: str, reference: str) -> tuple[Creation, Record | None]:
    """How far the request's account has come. `changed` is one that has since been used or disabled."""
    backend.require_account_states()
    users = _users_of(backend, account)
    if not users:
        return "missing", None
    made = (user for user in users if creation_mark(reference) in user.texts("description"))
    person = next((user for user in made if is_under(user.dn, backend.settings.people)), None)
    if not person:
        return "taken", None
    state = backend.state(person)
    if state.enabled and state.must_change:
        return "created", person
    return ("incomplete" if state.enabled and not state.password_version else "changed"), person


def check_new(backend: Backend, new: NewAccount) -> None:
    if not ACCOUNT.fullmatch(new.account):
        raise DirectoryRefusedError(f"an account name is up to {LONGEST_ACCOUNT} letters, digits, dots and dashes")
    if not all(text.isprintable() for text in (new.given_name, new.surname, new.department, new.title)):
        raise DirectoryRefusedError("a name, department or title must be one line of text")
    if new.manager and not backend.read_person(new.manager):
        raise DirectoryRefusedError(f"the manager {new.manager} is not an account in the directory")
