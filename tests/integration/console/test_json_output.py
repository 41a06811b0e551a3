import json
import subprocess

from practice.rig import KLEEFLEET
from practice.sample import write_project


def test_a_warning_does_not_spoil_a_commands_json(tmp_path):
    write_project(tmp_path)
    (tmp_path / "knowledge/old.doc").write_bytes(b"")
    (tmp_path / "cases.jsonl").write_text('{"subject": "No imprime", "body": "La impresora IMP-0001 no imprime."}')

    argv = [*KLEEFLEET, "runbook", "test", "--file", "cases.jsonl", "--json"]
    done = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True, check=True)

    assert json.loads(done.stdout)[0]["runbook"] == "impresora"
    assert "old.doc" in done.stderr
