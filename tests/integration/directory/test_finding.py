"""Finding entries on real servers, while they change."""

import pytest

from gateway.directory import session
from gateway.directory.entries import Ambiguous, Found, Unknown
from tests.integration.servers.base import ELSEWHERE


def test_a_person_is_found_in_every_way_that_people_name_one(server, directory, fresh):
    account, surname = fresh("ines."), fresh("Muñiz")
    found = Found(directory.person(server.add_person(account, f"Inés {surname} Lago", preferredLanguage="pt-BR")))
    plain = surname.replace("ñ", "n")

    for words in (account.upper(), f"Inés <{account}@acme.test>", f"ACME\\{account}", f"{plain}, Ines", found.entry.dn):
        assert directory.find_person(words) == found, words
    assert (found.entry.language, found.entry.mail) == ("pt", f"{account}@acme.test")
    assert directory.find_person(f"OTHER\\{account}") == Ambiguous((found.entry,))
    assert directory.find_person(f"{account}@other.test") == Unknown()


def test_a_namesake_counts_from_the_moment_that_they_come_until_they_go(server, directory, fresh):
    name = f"Juan {fresh('Paz')}"
    first = directory.person(server.add_person(fresh(), name))
    assert directory.find_person(name) == Found(first)

    second = server.add_person(fresh(), name, unit=ELSEWHERE)
    assert set(directory.find_person(name).candidates) == {first, directory.person(second)}

    server.delete(second)
    assert directory.find_person(name) == Found(first)


def test_a_group_whose_description_changed_is_not_found_by_the_old_one(server, directory, fresh):
    before, after = fresh("Obras"), fresh("Legal")
    group = server.add_group(fresh(), f"Carpeta J:\\{before}, solo lectura")
    assert directory.find_group(f"la carpeta de {before}", "read") == Found(directory.group(group))

    server.change(group, description=f"Carpeta J:\\{after}, solo lectura")

    assert not isinstance(directory.find_group(f"la carpeta de {before}", "read"), Found)
    assert directory.find_group(f"J:\\{after}") == Found(directory.group(group))


def test_a_group_outside_the_unit_is_found_by_its_name_so_that_it_can_be_refused(directory):
    assert "outside" in directory.may_touch(directory.find_group("el grupo Staff approvers").entry)


def test_a_list_is_found_by_its_address(samba, connect, fresh):
    name = fresh()
    samba.change(samba.add_group(name), mail=f"{name}@acme.test")

    assert connect(samba).find_group(f"la lista {name}@acme.test").entry.name == name


def test_entries_beyond_the_first_page_are_found(server, directory, fresh, monkeypatch):
    monkeypatch.setattr(session, "PAGE_SIZE", 2)
    name = f"Eva {fresh('Rey')}"
    for _ in range(5):
        server.add_person(fresh(), name)

    assert len(directory.find_person(name).candidates) == 5


@pytest.mark.parametrize(
    "words", ["*", "*)(uid=*", "kleefl*", "zz>=zz", "\\", "\0", "\ud800", "", "cn=*,dc=acme,dc=test"]
)
def test_a_filters_own_characters_are_only_text(directory, words):
    assert not isinstance(directory.find_person(words), Found)
    assert not isinstance(directory.find_group(words), Found)


def test_names_with_special_characters_are_found_and_changed(server, directory, fresh):
    name = f"I+D, {fresh()} (Año*)"
    group = server.add_group(name)
    person = server.add_person(fresh("ñ(a)"), "Any One", mail="")

    directory.add_member(person, directory.find_group(name).entry.dn)

    assert directory.membership(person, group).direct
