import pytest

from shared.errors import SetupError
from shared.settings import load_settings


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_real_desk_starts_in_shadow_with_public_comments_off():
    settings = load_settings()

    assert (settings.shadow, settings.public_comments) == (True, False)


def test_the_environment_wins_over_dotenv_which_wins_over_the_file(tmp_path, monkeypatch):
    (tmp_path / "kleefleet.toml").write_text("fallback_group = 1\npoll_seconds = 1\nwaiting_hours = 1")
    (tmp_path / ".env").write_bytes(
        b"\xef\xbb\xbfexport KLEEFLEET_POLL_SECONDS = '2'\r\nKLEEFLEET_WAITING_HOURS=2 # h\r\n"
    )
    monkeypatch.setenv("KLEEFLEET_WAITING_HOURS", "3")
    settings = load_settings()

    assert (settings.fallback_group, settings.poll_seconds, settings.waiting_hours) == (1, 2, 3)


@pytest.mark.parametrize("written", ["3,5", "[3, 5]", "3 5"])
def test_a_list_in_a_variable_is_read_as_people_write_it(monkeypatch, written):
    monkeypatch.setenv("KLEEFLEET_SCOPE_GROUPS", written)

    assert load_settings().scope.groups == [3, 5]


def test_the_variables_that_kubernetes_sets_for_services_are_passed_over(monkeypatch):
    for name in ("REDIS_PORT", "REDIS_PORT_6379_TCP_ADDR", "GATEWAY_SERVICE_HOST", "FLOWER_SERVICE_PORT_HTTP"):
        monkeypatch.setenv(f"KLEEFLEET_{name}", "tcp://service:1")

    assert load_settings().redis.url is None


def test_the_guides_whole_example_url_is_taken_for_the_base(monkeypatch):
    monkeypatch.setenv("KLEEFLEET_DESK_URL", "https://mesa.example.org/public?c=agentapi&a=health")

    assert load_settings().desk.url == "https://mesa.example.org/public/"


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("kleefleet.toml", b"[desk]\nper_minute = 'many'", "kleefleet.toml: desk.per_minute: .*integer"),
        ("kleefleet.toml", b"shadow = no", "kleefleet.toml: not valid TOML.*line 1"),
        ("kleefleet.toml", "# año".encode("cp1252"), "kleefleet.toml: not UTF-8"),
        (".env", b"\nKLEEFLEET_SHADOW: false", r"\.env: line 2"),
        (".env", b"KLEEFLEET_FALBACK_GROUP=3", "is it KLEEFLEET_FALLBACK_GROUP"),
        (".env", b"KLEEFLEET_DESK_TOKN=kma_secret", "KLEEFLEET_DESK_TOKN: no such key"),
        (".env", b"KLEEFLEET_REDIS_URL=kma_secret", "KLEEFLEET_REDIS_URL: must start with redis://"),
    ],
)
def test_a_mistake_names_its_place_and_cause_and_no_secret(tmp_path, file, content, message):
    (tmp_path / file).write_bytes(content)
    with pytest.raises(SetupError, match=message) as raised:
        load_settings()

    assert "kma_secret" not in str(raised.value)
