from itertools import count

import pytest

from gateway.directory.connector import Directory

_numbers = count(1)


@pytest.fixture(params=["samba", "slapd"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def connect():
    """Opens a connector as the delegated account, with some settings changed."""
    opened = []

    def connect(server, approver_groups=(), **changed):
        opened.append(Directory(server.settings(**changed), approver_groups))
        return opened[-1]

    yield connect
    for directory in opened:
        directory.close()


@pytest.fixture
def directory(server, connect):
    return connect(server)


@pytest.fixture
def fresh():
    """Gives names that no other test has used on the shared servers."""
    return lambda stem="x": f"{stem}{next(_numbers)}dir"
