import pytest

from shared.errors import SetupError
from shared.network.proxies import choose, variables
from shared.network.settings import NetworkSettings

PROXY = "http://proxy.example.net:3128"


@pytest.mark.parametrize(
    ("entry", "url", "is_direct"),
    [
        ("example.org", "https://example.org", True),
        (".example.org", "https://mesa.EXAMPLE.org./x", True),
        ("*.example.org", "https://mesa.example.org", True),
        ("example.org", "https://badexample.org", False),
        ("example.org:443", "https://example.org", True),
        ("example.org:8443", "https://example.org", False),
        ("10.0.0.0/8", "http://10.1.2.3:8080", True),
        ("10.0.0.0/8", "http://110.1.2.3", False),
        ("10.0.0.0/8", "http://mesa.example.org", False),
        ("fd00::/8", "https://[fd12::7]", True),
        ("[fd00::]/8", "https://[fd12::7]", True),
        ("fd00::/8", "https://[2001:db8::7]", False),
        ("fd00::/8", "https://10.1.2.3", False),
        ("[fd00::7]:8443", "https://[fd00::7]:8443", True),
        ("[fd00::7]:8443", "https://[fd00::7]", False),
        ("*", "https://example.org", True),
        ("<local>, a:b:c:, ., [", "https://example.org", False),
        ("", "http://localhost:8080", True),
        ("", "http://[::1]:8080", True),
    ],
)
def test_an_exception_means_the_same_in_the_settings_and_the_environment(entry, url, is_direct):
    expected = None if is_direct else PROXY

    assert choose(url, NetworkSettings(proxy=PROXY, no_proxy=entry), {}) == expected
    assert choose(url, NetworkSettings(), {"ALL_PROXY": PROXY, "NO_PROXY": entry}) == expected


def test_the_setting_wins_over_the_schemes_variable_and_that_over_all_proxy():
    environment = {"https_proxy": "secure:1", "ALL_PROXY": "any:2"}

    assert choose("https://example.org", NetworkSettings(proxy=PROXY), environment) == PROXY
    assert choose("https://example.org", NetworkSettings(), environment) == "http://secure:1"
    assert choose("http://example.org", NetworkSettings(), environment) == "http://any:2"


def test_a_socks_proxy_is_refused_by_name_without_its_password_and_only_where_it_would_be_used():
    environment = {"ALL_PROXY": "socks5://me:secret@proxy.example.net", "NO_PROXY": "example.com"}

    with pytest.raises(SetupError, match=r"ALL_PROXY: .* SOCKS") as raised:
        choose("https://example.org", NetworkSettings(), environment)
    assert "secret" not in str(raised.value)
    assert choose("https://example.com", NetworkSettings(), environment) is None


def test_libraries_are_told_the_same_however_often():
    settings = NetworkSettings(proxy=PROXY, no_proxy="*.example.org")
    told = variables(settings, {"NO_PROXY": "example.com"})

    assert told["https_proxy"] == PROXY
    assert told["no_proxy"].split(",")[:3] == ["example.org", "example.com", "localhost"]
    assert variables(settings, told) == told
    assert variables(NetworkSettings(), {}) == {}
