"""Playbooks as tools, run by the real ansible-playbook on this machine."""

import asyncio
from contextlib import closing
from pathlib import Path

import pytest

from gateway.errors import InvalidCallError
from gateway.project import load_project
from gateway.storage.db import Database
from gateway.tools.addresses import Scope
from gateway.tools.call import prepare
from gateway.tools.executor import ExecutorContext
from gateway.tools.registry import Executors
from shared.errors import SetupError
from shared.settings import load_settings
from tests.integration.tools.packs import fill_in, repair

INVENTORY = "here ansible_connection=local ansible_python_interpreter=/usr/bin/python3 ansible_pipelining=true\n"
MANIFEST = """
tool.name = "note"
args.text = { type = "literal_text", required = true }
args.host = { type = "string", pattern = ".+" }
ansible = { playbook = "tools/note.yml", inventory = "inventory", limit = "{host}" }
"""
PLAYBOOK = """
- hosts: all
  gather_facts: false
  vars:
    passed_on: "{{ text }}"
  tasks:
    - ansible.builtin.lineinfile: {path: note.txt, line: "{{ passed_on }}", create: true}
"""


@pytest.fixture(autouse=True)
def project(rig, need, monkeypatch):
    need("ansible-playbook")
    monkeypatch.setenv("HOME", str(Path.cwd()))
    rig.write("inventory", INVENTORY)
    rig.write("tools/note.clad.toml", MANIFEST)
    rig.write("tools/note.yml", PLAYBOOK.replace("note.txt", str(Path.cwd() / "note.txt")))


def call_of(tool="note", **args):
    return prepare(load_project(load_settings()).tools[tool], {"text": "hello", "host": "here"} | args, Scope())


def run(call):
    with closing(Database(Path.cwd())) as db:
        return asyncio.run(Executors(ExecutorContext(load_settings(), db, None)).run(call, 120, sandbox=False))


def test_the_pack_sees_the_fault_in_check_mode_and_proves_its_playbook(rig):
    fill_in("ansible", {"CHANGE-ME.invalid,": "inventory", "/srv/scans": Path.cwd() / "scans"})

    result = repair(rig.start(), "scan-folder", scanner="esc-0007")

    assert result.outcome == "proved" and Path("scans/ESC-0007").is_dir()
    assert [step.output.partition("\n")[0] for step in result.steps[:3]] == [
        "would change: here",
        "changed: here",
        "unchanged: here",
    ]


def test_a_requesters_text_is_never_a_template():
    text = "{{ 6 * 7 }} {% if true %}sí{% endif %} \"q\" 'r' \\n #c: [x] 😀"

    assert run(call_of(text=text)).ok

    assert Path("note.txt").read_text() == text + "\n"


def test_a_host_that_is_not_in_the_inventory_shows_no_state():
    result = run(call_of("note_check", host="elsewhere"))

    assert not result.ok and result.output == ""


@pytest.mark.parametrize("host", ["", "all", "web*", "a,b", "~web.", "@hosts"])
def test_an_argument_cannot_widen_the_limit(host):
    with pytest.raises(InvalidCallError, match="host must be one plain name"):
        call_of(host=host)


def test_an_edited_playbook_is_not_what_was_allowed():
    allowed = call_of()
    Path("tools/note.yml").write_text(Path("tools/note.yml").read_text() + "# edited\n")

    result = run(allowed)

    assert not result.ran and "was edited" in result.problem
    assert call_of().fingerprint != allowed.fingerprint


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ("tools/note.yml", "tools/none.yml", "tools/none.yml is not a file"),
        ("tools/note.yml", "inventory", "must be a YAML file under tools/"),
        ("args.text", "args.ansible_user", "would change how Ansible connects"),
        (', pattern = ".+"', "", "args.host: chooses hosts"),
    ],
)
def test_a_mistake_in_the_manifest_is_named(old, new, error):
    Path("tools/note.clad.toml").write_text(MANIFEST.replace(old, new))

    with pytest.raises(SetupError, match=error):
        load_project(load_settings())
