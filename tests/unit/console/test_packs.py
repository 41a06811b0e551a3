import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from console.cli.main import app
from gateway.project import load_project
from shared.errors import SetupError
from shared.settings import load_settings

SIX = ["create-account", "disable-account", "grant-access", "remove-access", "reset-password", "unlock-account"]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def add(*words):
    return CliRunner().invoke(app, ["pack", "add", *words], catch_exceptions=False).stdout


def test_the_pack_is_six_runbooks_and_their_tools_and_loads_as_written(monkeypatch):
    assert "KLEEFLEET_DIRECTORY_URL" in add("directory")
    monkeypatch.setenv("KLEEFLEET_DIRECTORY_URL", "ldaps://dc.example.org")

    loaded = load_project(load_settings())

    assert sorted(path.name for path in Path().iterdir()) == ["runbooks", "tools"]
    assert sorted(loaded.runbooks) == SIX
    assert loaded.tools.keys() == {step.tool for each in loaded.runbooks.values() for step in each.steps().values()}
    assert not loaded.warnings


def test_without_a_directory_the_error_names_the_setting():
    add("directory")

    with pytest.raises(SetupError, match=r"KLEEFLEET_DIRECTORY_URL is not set.*grant-access"):
        load_project(load_settings())


def test_an_edited_file_is_kept_and_a_missing_one_comes_back():
    add("directory")
    Path("runbooks/grant-access.toml").write_text("mine")
    Path("runbooks/remove-access.toml").unlink()

    fates = json.loads(add("directory", "--json"))

    assert Path("runbooks/grant-access.toml").read_text() == "mine"
    assert {file: fate for file, fate in fates.items() if fate != "unchanged"} == {
        "runbooks/grant-access.toml": "kept",
        "runbooks/remove-access.toml": "written",
    }


@pytest.mark.parametrize("name", ["mailboxes", "../starter/files"])
def test_an_unknown_pack_is_an_error_that_lists_the_packs(name):
    with pytest.raises(SetupError, match="the packs are: ansible, cups, directory"):
        add(name)


@pytest.mark.parametrize(
    ("runbook", "old", "new", "error"),
    [
        ("grant-access", '"directory_membership"', '"directory_add_member"', "probe.tool: .* must be the first fix"),
        ("grant-access", '"directory_add_member"', '"directory_remove_member"', "until: the gateway can only"),
        ("grant-access", 'by = ["owner"]', "by = []", "approval.by"),
        ("grant-access", 'by = ["owner"]', 'by = ["nobody"]', "'nobody' is not owner, manager"),
        ("grant-access", 'on = "on"', 'on = "level"', r'on: there is no \[params.level\] with type = "date"'),
        ("grant-access", 'kind = "request"', "", 'type and optional need kind = "request"'),
        ("unlock-account", '"{person}" }\nfaulty', '"{person:shoe}" }\nfaulty', "person has no shoe"),
        ("reset-password", "{_reference}", "{_account}", "only known to a runbook whose first fix is create_account"),
        (
            "unlock-account",
            "[[fix]]",
            '[[fix]]\ntool = "directory_disable_account"\nargs = { person = "{person}" }\n[[fix]]',
            "fix.1.tool: .* must be the first fix, and the only such",
        ),
    ],
)
def test_a_wrong_edit_is_an_error_that_names_its_cause(monkeypatch, runbook, old, new, error):
    add("directory")
    monkeypatch.setenv("KLEEFLEET_DIRECTORY_URL", "ldaps://dc.example.org")
    path = Path(f"runbooks/{runbook}.toml")
    path.write_text(path.read_text().replace(old, new))

    with pytest.raises(SetupError, match=error):
        load_project(load_settings())


def test_the_manuals_runbook_loads_beside_the_pack(monkeypatch):
    add("directory")
    monkeypatch.setenv("KLEEFLEET_DIRECTORY_URL", "ldaps://dc.example.org")
    manual = (Path(__file__).parents[3] / "docs" / "requests.md").read_text()
    Path("runbooks/visio.toml").write_text(manual.partition("```toml")[2].partition("```")[0])

    assert load_project(load_settings()).approver_groups == ["CN=Compras,OU=Roles,DC=example,DC=org"]


def test_a_repair_cannot_change_the_directory(monkeypatch):
    add("directory")
    Path("runbooks/sly.toml").write_text("""title = "x"\nsymptoms = ["x"]
        probe = { tool = "directory_account_state", args = { person = "cn=a" }, faulty = "yes", healthy = "no" }
        fix = { tool = "directory_disable_account", args = { person = "cn=a" } }""")

    with pytest.raises(SetupError, match='changes the directory, which needs kind = "request"'):
        load_project(load_settings())
