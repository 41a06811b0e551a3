"""ChildProcess processes by name, each with a log file, which end with their parent however it ends."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from shared.errors import FleetError, SetupError

# -P keeps a project's own folders, such as one named `shared`, from hiding the installed packages.
KLEEFLEET = (sys.executable, "-P", "-m", "console")
# The reaper leads the process group, and ends it. Its input closes when the parent dies, even by SIGKILL.
REAPER = """trap '' TERM HUP INT; read -r _; kill -s TERM 0; sleep 3; rm -rf -- "$@"; kill -s KILL 0"""
SETUP_EXIT = 2
MODEL_PREFIXES = ("ANTHROPIC_", "OPENAI_", "OPENROUTER_", "LOCAL_API_KEY", "AWS_BEARER_TOKEN_BEDROCK")


@dataclass
class ChildProcess:
    argv: Sequence[str]
    env: Mapping[str, str]
    process: subprocess.Popen[bytes]
    started: float


class ProcessGroup:
    """Named child processes that run in `folder`, each with a log file in `logs`."""

    def __init__(
        self,
        folder: Path,
        logs: Path,
        *,
        cleanup_paths: Sequence[Path] = (),
        locks: Sequence[int] = (),
    ) -> None:
        """If the parent is killed, `cleanup_paths` are deleted, and `locks` stay held until the last child is gone."""
        self.folder, self.logs = folder, logs
        self.named: dict[str, ChildProcess] = {}
        logs.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._reaper = subprocess.Popen(
            ["/bin/sh", "-c", REAPER, "reaper", *cleanup_paths],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=locks,
            process_group=0,
        )

    def start(self, name: str, argv: Sequence[str], env: Mapping[str, str]) -> None:
        with self.log_path(name).open("ab") as log:
            process = subprocess.Popen(
                argv,
                cwd=self.folder,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=self._reaper.pid,
            )
        self.named[name] = ChildProcess(argv, env, process, time.monotonic())

    def restart(self, name: str) -> None:
        self.kill(name)
        self.start(name, self.named[name].argv, self.named[name].env)

    def pid(self, name: str) -> int:
        return self.named[name].process.pid

    def alive(self, name: str) -> bool:
        return name in self.named and self.named[name].process.poll() is None

    def signal(self, name: str, number: int) -> None:
        self.named[name].process.send_signal(number)

    def kill(self, name: str) -> None:
        process = self.named[name].process  # Another thread may start its successor as soon as it is dead.
        process.kill()
        process.wait()

    def terminate(self, *names: str, grace: float = 35) -> list[int]:
        """SIGTERM to all of them at once, then SIGKILL after `grace` seconds. Gives their exit codes."""
        deadline = time.monotonic() + grace
        for name in names:
            self.signal(name, signal.SIGTERM)
        for name in names:
            with suppress(subprocess.TimeoutExpired):
                self.named[name].process.wait(max(deadline - time.monotonic(), 0))
            self.kill(name)
        return [self.named[name].process.returncode for name in names]

    def log_path(self, name: str) -> Path:
        return self.logs / f"{name}.log"

    def log(self, name: str) -> str:
        """Its whole lines. A long one can be read while it is still being written."""
        return "".join(self._written(name).rpartition("\n")[:2])

    def _written(self, name: str) -> str:
        return self.log_path(name).read_text(encoding="utf-8", errors="replace")

    def last_words(self, name: str, lines: int = 12) -> str:
        return "\n".join(self._written(name).splitlines()[-lines:])

    def await_start(self, name: str, ready: Callable[[], bool], seconds: float = 90) -> None:
        deadline = time.monotonic() + seconds
        while not ready():
            if not self.alive(name) or time.monotonic() > deadline:
                raise self.failure(name)
            time.sleep(0.03)

    def failure(self, name: str) -> FleetError:
        """The error for a child that did not start. One that found a mistake in the set-up is quoted alone."""
        _, mark, mistake = self.last_words(name, 200).rpartition("kleefleet: ")
        if mark and self.named[name].process.poll() == SETUP_EXIT:
            return SetupError(mistake)
        return FleetError(f"{name} did not start:\n{self.last_words(name)}")

    def close(self) -> None:
        """Kill whatever is left."""
        if self._reaper.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._reaper.pid, signal.SIGKILL)
            self._reaper.communicate()
        for name in self.named:
            self.kill(name)


def environment_without(*prefixes: str) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.upper().startswith(prefixes)}
