"""Child processes by name, each with a log file, which end with their parent however it ends."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, cycle, islice
from pathlib import Path

from shared.errors import FleetError, SetupError

# -P keeps a project's own folders, such as one named `shared`, from hiding the installed packages.
KLEEFLEET = (sys.executable, "-P", "-m", "console")
# It leads the children's process group. Its input closes when the parent dies, even by SIGKILL.
KEEPER = """trap '' TERM HUP INT; read -r _; kill -s TERM 0; sleep 3; rm -rf -- "$@"; kill -s KILL 0"""
HOW_TO_GET_REDIS = "install it with `apt install redis-server` or `brew install redis`"
SETUP_EXIT = 2
# Below the ports that the system gives out, one of which could be taken before the child has bound it.
SPARE_PORTS = range(20_000, 32_000)
_spare_ports = islice(cycle(SPARE_PORTS), secrets.randbelow(len(SPARE_PORTS)), None)
MODEL_PREFIXES = ("ANTHROPIC_", "OPENAI_", "OPENROUTER_")


@dataclass
class Child:
    argv: Sequence[str]
    env: Mapping[str, str]
    process: subprocess.Popen[bytes]
    started: float


class Children:
    def __init__(self, folder: Path, logs: Path, *, litter: Sequence[Path] = (), locks: Sequence[int] = ()) -> None:
        """If the parent is killed, `litter` is deleted, and `locks` stay held until the last child is gone."""
        self.folder, self.logs = folder, logs
        self.named: dict[str, Child] = {}
        logs.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._keeper = subprocess.Popen(
            ["/bin/sh", "-c", KEEPER, "keeper", *litter],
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
                process_group=self._keeper.pid,
            )
        self.named[name] = Child(argv, env, process, time.monotonic())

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
        self.named[name].process.kill()
        self.named[name].process.wait()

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
        return self.log_path(name).read_text(encoding="utf-8", errors="replace")

    def last_words(self, name: str, lines: int = 12) -> str:
        return "\n".join(self.log(name).splitlines()[-lines:])

    def await_start(self, name: str, ready: Callable[[], bool], seconds: float = 90) -> None:
        deadline = time.monotonic() + seconds
        while not ready():
            if not self.alive(name) or time.monotonic() > deadline:
                raise self.failure(name)
            time.sleep(0.03)

    def failure(self, name: str) -> FleetError:
        """A child that found a mistake in the set-up has already said it best."""
        _, mark, mistake = self.last_words(name, 200).rpartition("kleefleet: ")
        if mark and self.named[name].process.poll() == SETUP_EXIT:
            return SetupError(mistake)
        return FleetError(f"{name} did not start:\n{self.last_words(name)}")

    def close(self) -> None:
        """Kill whatever is left."""
        if self._keeper.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._keeper.pid, signal.SIGKILL)
            self._keeper.communicate()
        for name in self.named:
            self.kill(name)


def environment_without(*prefixes: str) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.upper().startswith(prefixes)}


def free_port(host: str = "127.0.0.1", wanted: int = 0) -> int:
    """`wanted` if nothing listens there, or else one that this process has not given out before."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    socket.create_server((host, 0), family=family).close()  # Raises for a host that is not this machine.
    for port in chain([wanted] if wanted else [], islice(_spare_ports, len(SPARE_PORTS))):
        with suppress(OSError), socket.create_server((host, port), family=family):
            return port
    raise OSError("no port is free")


def listening(port: int, host: str = "127.0.0.1") -> bool:
    with suppress(OSError), socket.create_connection((host, port), timeout=1):
        return True
    return False


def redis_program() -> str | None:
    return shutil.which("redis-server") or shutil.which("valkey-server")


def redis_argv(program: str, folder: Path, port: int, password: str = "") -> list[str]:
    """For a Redis on loopback that keeps its data in `folder`. The password stays off the command line."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    lines = ["bind 127.0.0.1", f"port {port}", 'save ""', "appendonly yes", "maxmemory-policy noeviction"]
    write_private(folder / "redis.conf", "\n".join([*lines, f'requirepass "{password}"', ""]))
    return [program, str(folder.absolute() / "redis.conf"), "--dir", str(folder.absolute())]


def write_private(path: Path, text: str) -> None:
    """Whole or not at all, and never readable by another user."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as draft:
        draft.write(text)
    Path(draft.name).replace(path)
