import re
from itertools import islice

import pytest

from gateway.directory.accounts import ACCOUNT, account_names
from gateway.directory.active_directory import is_privileged_sid
from gateway.directory.names import is_under
from gateway.directory.passwords import new_password
from shared.settings.directory import DirectorySettings

UNIT = "OU=Área,DC=acme,DC=test"


@pytest.mark.parametrize(
    ("dn", "expected"),
    [
        ("CN=Ana,OU=Área,DC=acme,DC=test", True),
        ("cn=Ruiz\\, Ana, ou=Sur, ou=\\C3\\81rea, dc=ACME, dc=test", True),
        (UNIT, False),
        ("CN=Ana\\,OU=Área,DC=acme,DC=test", False),
        ("CN=Ana\\2COU=Área,DC=acme,DC=test", False),
        ("CN=Ana,OU=Otra Área,DC=acme,DC=test", False),
    ],
)
def test_what_is_under_a_unit(dn, expected):
    assert is_under(dn, UNIT) is expected


@pytest.mark.parametrize(
    ("sid", "expected"),
    [
        ("S-1-5-21-1-2-3-512", True),
        ("S-1-5-21-1-2-3-500", True),
        ("S-1-5-32-551", True),
        ("S-1-5-21-1-2-3-513", False),
        ("S-1-5-21-1-2-3-1512", False),
        ("S-1-5-32-545", False),
    ],
)
def test_which_sids_are_privileged(sid, expected):
    assert is_privileged_sid(sid) is expected


@pytest.mark.parametrize(
    ("given", "surname", "names"),
    [
        ("María José", "de la Cruz Soto", ["maria.cruz", "maria.cruz2"]),
        ("Maximiliano", "Goicoechea-Urrutia", ["maximiliano.goicoech", "maximiliano.goicoec2"]),
        ("Иван", "O'Hara", ["ivan.ohara", "ivan.ohara2"]),
    ],
)
def test_account_names(given, surname, names):
    assert list(islice(account_names(given, surname), 2)) == names
    assert all(map(ACCOUNT.fullmatch, account_names(given, surname)))


def test_passwords_differ_and_hold_no_part_of_a_name():
    passwords = {new_password() for _ in range(200)}
    assert len(passwords) == 200 and not re.search("[A-Za-z]{3}", " ".join(passwords))


@pytest.mark.parametrize(
    "wrong",
    [{"url": "dc1.acme.test"}, {"url": "ldaps://me:secret@dc1"}, {"url": "ldaps://a http://b"}, {"people": "Personas"}],
)
def test_a_wrong_setting_is_refused(wrong):
    with pytest.raises(ValueError, match="must be"):
        DirectorySettings(**wrong)


def test_protected_groups_in_a_variable_are_separated_by_semicolons():
    assert DirectorySettings(protected_groups="cn=a,dc=x; cn=b,dc=x").protected_groups == ["cn=a,dc=x", "cn=b,dc=x"]
