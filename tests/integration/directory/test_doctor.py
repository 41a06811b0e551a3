"""`doctor` reports on the directory where a project has one."""

import pytest

from console.doctor.checks import run_checks
from practice.directory.server import PracticeDirectory

TOOL = """
tool.name = "state"
args.person.type = "literal_text"
directory.operation = "account_state"
"""


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def findings():
    return [(check.grade, check.found) for check in run_checks(call_model=False).checks if check.topic == "directory"]


def test_a_project_with_no_directory_hears_nothing_of_one():
    assert findings() == []


def test_the_directory_is_checked_where_its_settings_are(monkeypatch):
    with PracticeDirectory() as server:
        server.add_group("FS-Obras-RW")
        for name, value in server.environment().items():
            monkeypatch.setenv(name, value)

        assert ("warn", "Groups with no owner: FS-Obras-RW.") in findings()


def test_directory_tools_with_no_settings_and_no_gateway_are_said_to_be_unchecked(tmp_path):
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools" / "state.clad.toml").write_text(TOOL)

    [(grade, found)] = findings()

    assert grade == "warn" and found.startswith("Not checked")
