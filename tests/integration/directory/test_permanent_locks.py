"""OpenLDAP's lock for good is a time, and an administrator's tool may write that time in any of its forms."""

import pytest

from gateway.directory.errors import DirectoryRefusedError


@pytest.mark.parametrize("written", ["000001010000Z", "00000101000000Z", "0000010100Z", "00000101000000.0Z"])
def test_an_account_that_an_administrator_disabled_is_not_unlocked(slapd, connect, fresh, written):
    directory, person = connect(slapd), slapd.add_person(fresh(), "Any One")
    slapd.change(person, pwdAccountLockedTime=written)
    assert slapd.log_in(person) == "refused"

    with pytest.raises(DirectoryRefusedError, match="is disabled"):
        directory.unlock_account(person)

    assert slapd.log_in(person) == "refused"
