import subprocess
import sys

import pytest

PROGRAM = """
import atexit, sys, threading, time
from shared.runtime.exiting import exit_without_teardown

class Witness:
    def __del__(self):
        print("torn down")

witness = Witness()
with exit_without_teardown():
    atexit.register(print, "handler")
    threading.Timer(0.05, print, ["joined"]).start()
    if {background}:
        threading.Thread(target=time.sleep, args=[60], daemon=True).start()
    {ending}
"""


def run(ending, background):
    program = PROGRAM.format(ending=ending, background=background)
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=50)


@pytest.mark.parametrize(
    ("ending", "status"), [("pass", 0), ("sys.exit()", 0), ("sys.exit(2)", 2), ("sys.exit('why')", 1), ("1 / 0", 1)]
)
def test_with_a_background_thread_the_process_ends_with_its_status_and_output_but_no_teardown(ending, status):
    done = run(ending, background=True)

    assert (done.returncode, done.stdout) == (status, "joined\nhandler\n")


def test_with_none_it_ends_as_usual():
    assert run("pass", background=False).stdout == "joined\nhandler\ntorn down\n"
