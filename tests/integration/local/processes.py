import os
import subprocess
from contextlib import contextmanager, suppress

import psutil

from shared.runtime.subprocesses import KLEEFLEET
from tests.waiting import until

# Tests that run side by side would race for the default ports.
ANY_PORT = {f"KLEEFLEET_{name}_LISTEN": "127.0.0.1:0" for name in ("CONSOLE", "FLOWER", "GATEWAY")}


def all_gone(processes):
    def gone(process):
        with suppress(psutil.NoSuchProcess):
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        return True

    return all(map(gone, processes))


def cli(folder, *args, **env):
    return subprocess.run(
        [*KLEEFLEET, *args], cwd=folder, env=os.environ | ANY_PORT | env, capture_output=True, text=True
    )


class Running:
    def __init__(self, process, output):
        self.process, self._output = process, output

    @property
    def output(self):
        return self._output.read_text()

    def until(self, condition):
        def holds():
            assert self.process.poll() is None, self.output
            return condition()

        return until(holds)

    def says(self, text):
        self.until(lambda: text in self.output)

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def child(self, command):
        for child in self.children():
            with suppress(psutil.NoSuchProcess):
                if child.cmdline()[-1:] == [command]:
                    return child
        return None


@contextmanager
def running(folder, *args, **env):
    output = folder.with_suffix(".out")
    with output.open("w") as sink:
        process = subprocess.Popen(
            [*KLEEFLEET, *args], cwd=folder, env=os.environ | ANY_PORT | env, stdout=sink, stderr=sink
        )
    try:
        yield Running(process, output)
    finally:
        process.kill()
        process.wait()
