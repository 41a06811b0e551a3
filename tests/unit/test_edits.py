"""When an edit of the project's files is read."""

from pathlib import Path

import pytest

from shared.errors import SetupError
from shared.project.edits import Reloader
from shared.project.gateway_use import needs_gateway

FILE = Path("runbooks/a.toml")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("runbooks").mkdir()
    Path("tools").mkdir()
    FILE.write_text("first")


def read():
    if (text := FILE.read_text()) == "broken":
        raise SetupError("it is broken")
    return text


def settled(files):
    return [files.refresh(), files.refresh()][-1]


def test_a_file_that_is_still_being_written_is_not_read():
    files = Reloader(read)
    for text in ("s", "sec", "second"):
        FILE.write_text(text)
        assert (files.refresh(), files.current) == (False, "first")

    assert (files.refresh(), files.current) == (True, "second")
    assert not files.refresh()


def test_what_was_read_across_a_change_is_thrown_away():
    def read_during_a_swap(_last):
        text = read()
        if text == "second":
            FILE.write_text("the third")
        return text

    files = Reloader(read, read_during_a_swap)
    FILE.write_text("second")

    assert (settled(files), files.current) == (False, "first")
    assert (settled(files), files.current) == (True, "the third")


def test_a_mistake_keeps_the_last_good_value_until_it_is_mended():
    files = Reloader(read)
    FILE.write_text("broken")
    settled(files)
    assert (files.current, files.mistake) == ("first", "it is broken")

    FILE.write_text("mended at last")
    settled(files)
    assert (files.current, files.mistake) == ("mended at last", "")


@pytest.mark.parametrize(
    ("path", "is_edit"),
    [
        ("tools/a.clad.toml", True),
        ("tools/a.reviewed.json", True),
        ("tools/play.yml", True),
        ("mcp-config.toml", True),
        ("tools/restart.log", False),
        ("runbooks/.a.toml.swp", False),
    ],
)
def test_only_files_that_are_loaded_count(path, is_edit):
    files = Reloader(read)
    Path(path).touch()

    assert settled(files) == is_edit


def test_a_misnamed_file_does_not_stop_the_commands_that_ask_whether_there_is_a_gateway():
    Path("runbooks/new.toml.txt").touch()

    assert needs_gateway()


def test_an_agent_with_symbionts_older_suffix_needs_a_gateway_too():
    FILE.unlink()
    assert not needs_gateway()

    Path("agents").mkdir()
    Path("agents/old.dsl").touch()
    assert needs_gateway()
