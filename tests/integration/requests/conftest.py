import pytest

from tests.integration.requests import directories
from tests.integration.servers.fixtures import running
from tests.integration.servers.samba import Samba
from tests.integration.servers.slapd import Slapd


@pytest.fixture(scope="package", autouse=True)
def _redis(need):
    need("redis-server")


@pytest.fixture(scope="session")
def company_in_samba():
    with running(Samba, second=True) as server:
        directories.fill(server)
        yield server


@pytest.fixture(scope="session")
def company_in_slapd():
    with running(Slapd) as server:
        directories.fill(server)
        yield server
