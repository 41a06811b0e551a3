import pytest

from shared.project.gateway_use import has_gateway, needs_gateway
from shared.settings import Settings


@pytest.mark.parametrize(
    ("file", "gateway", "needs", "has"),
    [
        ("knowledge/vpn.md", {}, False, False),
        ("knowledge/vpn.md", {"token": "secret"}, False, False),
        ("knowledge/vpn.md", {"url": "http://127.0.0.1:8081"}, False, True),
        ("runbooks/printer.toml", {}, True, True),
        ("runbooks/printer.toml.disabled", {}, False, False),
        ("agents/guard.symbi", {}, True, True),
    ],
)
def test_a_project_has_a_gateway_if_it_needs_or_names_one(tmp_path, file, gateway, needs, has):
    (tmp_path / file).parent.mkdir()
    (tmp_path / file).touch()

    assert needs_gateway(tmp_path) is needs
    assert has_gateway(Settings(gateway=gateway), tmp_path) is has
