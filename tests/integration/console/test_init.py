import json
import os
import subprocess
from importlib.metadata import version

import pytest

from console.starter.project import write_starter
from gateway.project import load_project
from practice.sample import write_project
from shared.runtime.subprocesses import KLEEFLEET
from shared.settings import load_settings


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_starter(tmp_path)
    return tmp_path


def test_a_new_project_loads_in_shadow_mode_with_private_tokens_of_its_own(project):
    settings = load_settings()

    assert settings.shadow and settings.operator.token != settings.gateway.token
    assert (project / ".env").stat().st_mode & 0o077 == 0
    assert not load_project(settings).warnings


def test_every_commented_setting_is_a_real_one(project):
    path = project / "kleefleet.toml"
    lines = path.read_text().splitlines()
    path.write_text("\n".join(line[2:] if line.split()[2:3] == ["="] and line[0] == "#" else line for line in lines))

    assert load_settings().scope.max_age_days == 30


def test_init_again_overwrites_nothing_and_brings_back_no_example(project):
    (project / "knowledge/vpn.md.example").unlink()
    before = (project / ".env").read_text()

    done = subprocess.run([*KLEEFLEET, "init", "--json"], capture_output=True, text=True)

    assert set(json.loads(done.stdout).values()) == {"kept"}
    assert (project / ".env").read_text() == before and not (project / "knowledge/vpn.md.example").exists()


def test_a_terminal_that_lacks_a_letter_gets_an_escape_and_no_traceback(tmp_path):
    write_project(tmp_path, "http://127.0.0.1:1/")
    argv, env = [*KLEEFLEET, "runbook", "test", "la impresora no imprime"], os.environ | {"PYTHONIOENCODING": "ascii"}

    done = subprocess.run(argv, cwd=tmp_path, env=env, capture_output=True, text=True)

    assert done.returncode == 0 and "\\xbf" in done.stdout


def test_the_version_is_printed():
    assert subprocess.check_output([*KLEEFLEET, "--version"], text=True) == f"kleefleet {version('kleefleet')}\n"
