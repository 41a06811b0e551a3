import pytest

from shared import network
from shared.network.settings import NetworkSettings
from tests.integration.network.company import Company, Proxy


@pytest.fixture(scope="session")
def company(tmp_path_factory):
    return Company(tmp_path_factory.mktemp("company"))


@pytest.fixture
def proxy():
    with Proxy() as running:
        yield running


@pytest.fixture(autouse=True)
def _own_network(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    yield
    network.use(NetworkSettings())
