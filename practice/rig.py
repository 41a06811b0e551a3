"""Real `kleefleet` processes in a project folder, against a practice desk: for the drill, tests and benchmarks."""

import json
import secrets
import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self, TypeVar

from practice.desk import PracticeDesk
from shared.errors import FleetError, SetupError
from shared.project.gateway_use import needs_gateway
from shared.runtime.listener import free_port, listening
from shared.runtime.redis_server import HOW_TO_GET_REDIS, redis_argv, redis_program
from shared.runtime.subprocesses import KLEEFLEET, MODEL_PREFIXES, ProcessGroup, environment_without

Found = TypeVar("Found")
LISTENERS = ("redis", "gateway", "console", "flower")


class Rig(ProcessGroup):
    """A process's name is its command and any suffix: `worker`, `worker-2`, `scheduler`, `gateway`, `redis`.

    Settings are keywords named as their variables are, without the prefix: `poll_seconds=1`, `worker_slots=8`.
    A name in capitals is passed as it is, and None unsets one.
    """

    def __init__(self, folder: Path, desk: PracticeDesk, **settings: object) -> None:
        super().__init__(folder, folder / "logs")
        self.desk = desk
        self.ports = {name: free_port() for name in LISTENERS}
        self.metrics_ports: dict[str, int] = {}
        self.redis_url = f"redis://127.0.0.1:{self.ports['redis']}/0"
        self.settings: dict[str, object] = {
            "desk_url": desk.url,
            "desk_token": desk.habits.token,
            "redis_url": self.redis_url,
            "gateway_url": self.url("gateway"),
            "gateway_token": secrets.token_urlsafe(32),
            "operator_token": secrets.token_urlsafe(32),
            **{f"{name}_listen": f"127.0.0.1:{self.ports[name]}" for name in LISTENERS[1:]},
            "shadow": False,
            "poll_seconds": 0.5,
            "fallback_group": 1,
            **settings,
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def url(self, name: str) -> str:
        """Of `gateway`, `console` or `flower`. For any other process, of its /metrics, /livez and /readyz."""
        return f"http://127.0.0.1:{self.ports.get(name) or self.metrics_ports[name]}"

    def env(self, **settings: object) -> dict[str, str]:
        return environment_without("KLEEFLEET_", *MODEL_PREFIXES) | {
            name if name.isupper() else f"KLEEFLEET_{name.upper()}": str(value)
            for name, value in (self.settings | settings).items()
            if value is not None
        }

    def up(self, *names: str, wait: bool = True, **settings: object) -> Self:
        """Start these processes, or start them again. With no names: a whole fleet with one worker."""
        names = names or ("redis", *(["gateway"] if needs_gateway(self.folder) else []), "scheduler", "worker")
        for name in names:
            if name in self.named:
                self.kill(name)
            self.metrics_ports[name] = free_port()
            env = self.env(**{"metrics_listen": f"127.0.0.1:{self.metrics_ports[name]}", **settings})
            command = name.partition("-")[0]
            self.start(name, self._redis(name) if command == "redis" else (*KLEEFLEET, command), env)
        for name in names if wait else ():
            self.await_up(name)
        return self

    def await_up(self, name: str) -> None:
        self.await_start(name, lambda: listening(self.ports.get(name) or self.metrics_ports[name]))

    def wipe_redis(self) -> None:
        """Redis is killed and comes back empty."""
        self.kill("redis")
        shutil.rmtree(self.folder / "redis")
        self.up("redis")

    def cli(self, *args: str, **settings: object) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [*KLEEFLEET, *args],
            cwd=self.folder,
            env=self.env(**settings),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=150,
        )

    def report(self, *args: str) -> Any:
        """What a command prints with --json."""
        done = self.cli(*args, "--json")
        if not done.stdout:
            raise FleetError(f"kleefleet {' '.join(args)} printed nothing:\n{done.stderr}")
        return json.loads(done.stdout)

    def until(self, condition: Callable[[], Found], seconds: float = 60) -> Found:
        """Wait for a true value. The error for none shows the last calls and the end of each log."""
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            if time.monotonic() > deadline:
                calls = [f"{call.op} {call.case or ''} {call.code or call.status}" for call in self.desk.ledger[-25:]]
                logs = [f"--- {name}\n{self.last_words(name)}" for name in self.named if name != "redis"]
                raise FleetError("\n".join([f"not so after {seconds:g} s. Last calls: {', '.join(calls)}", *logs]))
            time.sleep(0.05)
        return found

    def _redis(self, name: str) -> list[str]:
        if not (program := redis_program()):
            raise SetupError(f"redis-server is needed: {HOW_TO_GET_REDIS}")
        return redis_argv(program, self.folder / name, self.ports.setdefault(name, free_port()))
