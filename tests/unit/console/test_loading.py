import subprocess
import sys

PROGRAM = """
import contextlib, gc, sys
from console.cli.main import main

with contextlib.suppress(SystemExit):
    main()
import shared.gateway.client

heavy = {"anthropic", "celery", "fastapi", "numpy", "pygments", "rich"}
print(sorted(heavy & sys.modules.keys()), gc.isenabled())
"""


def test_status_loads_no_library_that_it_does_not_use(tmp_path):
    done = subprocess.run([sys.executable, "-c", PROGRAM, "status"], cwd=tmp_path, capture_output=True, text=True)

    assert "no fleet is running" in done.stderr
    assert done.stdout == "[] True\n"
