import json
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("shape", "outcome"), [("emoji", "abridged"), ("pictures", "whole"), ("tiny values", "ANSWER_TOO_LARGE")]
)
def test_several_44_mb_cases_at_once_take_little_more_memory_than_one_of_them(shape, outcome, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    command = [sys.executable, "-m", "tests.unit.shared.text.big_cases", shape, "44", "3"]
    measured = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)

    assert measured[outcome] == 3
    assert measured["added_mib"] < 150
