"""Starts a local plan's processes, starts again any that dies, and stops them in order."""

import fcntl
import os
import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from console.local.plan import LocalPlan
from shared.errors import SetupError
from shared.runtime.listener import listening
from shared.runtime.private_files import write_private
from shared.runtime.subprocesses import ProcessGroup

LONGEST_BACKOFF = 30
STABLE_SECONDS = 60
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def lock_state_dir(state_dir: Path) -> Iterator[int]:
    """Hold the folder's lock, and yield its descriptor. Two supervisors would run two Redis servers on one file."""
    try:
        state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (state_dir / "run.lock").open("a")
        (state_dir / ".gitignore").write_text("*\n", encoding="utf-8")
    except OSError as error:
        raise SetupError(f"state_dir: cannot write in {state_dir}: {error.strerror}") from None
    with lock:
        # The children of a supervisor that was killed take a few seconds to go.
        deadline = time.monotonic() + 5
        while not _locks(lock.fileno()):
            if time.monotonic() > deadline:
                raise SetupError(f"another kleefleet is already running on {state_dir.absolute()}")
            time.sleep(0.1)
        (state_dir / "run.env").unlink(missing_ok=True)
        yield lock.fileno()


def _locks(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def stop_on_signals() -> None:
    """Make a service manager's SIGTERM and a closed terminal raise KeyboardInterrupt, as Ctrl-C does."""
    for number in STOP_SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, signal.default_int_handler)


def write_variables(path: Path, variables: dict[str, str]) -> None:
    lines = (f"{name}='{value}'\n" for name, value in variables.items())
    write_private(
        path, "# Version 1. It lets other commands find the running fleet, and goes with it.\n" + "".join(lines)
    )


class Supervisor(ProcessGroup):
    def __init__(
        self, local_plan: LocalPlan, state_dir: Path, lock: int, *, cleanup_paths: Sequence[Path] = ()
    ) -> None:
        self.run_env = state_dir.absolute() / "run.env"
        super().__init__(
            Path.cwd(), state_dir.absolute() / "logs", cleanup_paths=[self.run_env, *cleanup_paths], locks=[lock]
        )
        self.local_plan = local_plan
        self.env = dict(os.environ) | local_plan.variables
        self._deaths: dict[str, int] = {}
        self._due: dict[str, float] = {}

    def launch(self) -> None:
        write_variables(self.run_env, self.local_plan.variables)
        for name, process in self.local_plan.processes.items():
            self.start(name, process.argv, self.env | process.variables)
            if name == "redis":
                self.await_up(name)

    def await_up(self, *names: str) -> None:
        for name in names or self.local_plan.processes:
            process = self.local_plan.processes[name]
            self.await_start(name, partial(listening, process.port, process.near_host))

    def restart_dead(self) -> list[str]:
        """Start again what has died, sooner or later by how long it lived. Gives a line for each new death."""
        news, now = [], time.monotonic()
        for name in self.local_plan.processes:
            if self.alive(name):
                continue
            child = self.named[name]
            if name not in self._due:
                died_young = now - child.started < STABLE_SECONDS
                self._deaths[name] = self._deaths.get(name, 0) + 1 if died_young else 1
                wait = min(2 ** (self._deaths[name] - 1) - 1, LONGEST_BACKOFF)
                self._due[name] = now + wait
                news.append(f"{name} ended with code {child.process.returncode}; starting it again in {wait} s")
            if now >= self._due[name]:
                del self._due[name]
                self.restart(name)
        return news

    def stop(self, grace: float) -> None:
        """Stop the gateway and Redis last, so that workers can hand their cases over. Ctrl-C ends all at once."""
        try:
            last = [name for name in ("gateway", "redis") if name in self.named]
            self.terminate(*(name for name in self.named if name not in last), grace=grace)
            for name in last:
                self.terminate(name, grace=grace)
        except KeyboardInterrupt:
            pass
        finally:
            self.close()
            self.run_env.unlink(missing_ok=True)
