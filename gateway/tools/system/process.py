"""Running a program: no shell, resource limits, and a process group of its own.

The event loop watches the pipes and the exit, so a slow tool holds no thread. `Popen` is used in place of
asyncio's subprocesses because it can `vfork`, which is several times faster from a process of this size.
"""

import asyncio
import os
import resource
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import IO

import structlog

from gateway.storage.db import Database

log = structlog.get_logger()

PRLIMIT = shutil.which("prlimit")
MAX_STDERR = 16 * 1024
UNWATCHED_SECONDS = 0.01
"""A tool that ends this soon has its output read once, at its end. One that fills a pipe sooner waits the rest."""
POLL_SECONDS = 0.005


class NotStartedError(Exception):
    """The program could not be started, so it did nothing."""


@dataclass(frozen=True, repr=False)
class Launch:
    argv: list[str]
    env: dict[str, str]
    limits: dict[str, int]
    """By the names that `prlimit` gives them."""


@dataclass(frozen=True, repr=False)
class Exit:
    code: int | None
    """None if the time ran out, and negative if a signal ended it."""
    output: str
    stderr: str
    truncated: bool


class Capture:
    """The start of a pipe's output. The rest is read and dropped, so that the tool never blocks."""

    def __init__(self, pipe: IO[bytes], limit: int) -> None:
        self._pipe, self._limit, self._data = pipe, limit, bytearray()
        self.truncated = self._is_watched = False
        os.set_blocking(pipe.fileno(), False)

    def watch(self) -> None:
        asyncio.get_running_loop().add_reader(self._pipe.fileno(), self._read)
        self._is_watched = True

    def _stop_watching(self) -> None:
        if self._is_watched:
            asyncio.get_running_loop().remove_reader(self._pipe.fileno())
            self._is_watched = False

    def _read(self) -> bool:
        try:
            chunk = os.read(self._pipe.fileno(), 2**16)
        except BlockingIOError:
            return False
        if not chunk:
            self._stop_watching()
        room = self._limit - len(self._data)
        self.truncated |= len(chunk) > room
        self._data += chunk[:room]
        return bool(chunk)

    def close(self) -> str:
        """Does not wait for the pipe's end: a service that the tool started may hold it open for good."""
        while self._read() and not self.truncated:
            pass
        self._stop_watching()
        self._pipe.close()
        return self._data.decode(errors="replace")


class Processes:
    """Starts programs, and records each while it runs, so that the next gateway can end those of one that died."""

    def __init__(self, db: Database) -> None:
        self._db = db

    async def run(self, launch: Launch, seconds: float, *, max_bytes: int) -> Exit:
        """Raises NotStartedError if the program could not be started."""
        # Read first: starting a program can take seconds, and an orphan is known by when its process was made.
        started = time.time()
        process = _spawn(launch)
        assert process.stdout and process.stderr
        out, err = Capture(process.stdout, max_bytes), Capture(process.stderr, MAX_STDERR)
        code, deadline = None, time.monotonic() + seconds
        try:
            self._db.run("INSERT OR REPLACE INTO tools VALUES (?, ?, ?)", process.pid, started, seconds)
            code = await _exit_code(process, min(seconds, UNWATCHED_SECONDS))
            if code is None:
                out.watch()
                err.watch()
                code = await _exit_code(process, deadline - time.monotonic())
        finally:
            if code is None or code < 0:
                _end_group(process.pid)
            output, stderr = out.close(), err.close()
            if code is None:
                # Bounded, since a process that is stuck in the kernel ignores even SIGKILL.
                await asyncio.shield(_exit_code(process, 2))
            self._db.run("DELETE FROM tools WHERE pid = ?", process.pid)
        return Exit(code, output, stderr, out.truncated)

    async def end_orphans(self) -> None:
        """The tools of a gateway that was killed keep the time that they were given, and no more."""
        await asyncio.gather(*(self._end_orphan(*row) for row in self._db.run("SELECT * FROM tools").fetchall()))

    async def _end_orphan(self, pid: int, started: float, seconds: float) -> None:
        import psutil

        with suppress(psutil.Error):
            process = psutil.Process(pid)
            # The number may be another process's by now.
            if abs(process.create_time() - started) < 2 and os.getsid(pid) == pid:
                log.warning("tool_orphaned", pid=pid)
                await asyncio.sleep(min(seconds, started + seconds - time.time()))  # The date may have gone back.
                if process.is_running():
                    _end_group(pid)
        self._db.run("DELETE FROM tools WHERE pid = ? AND started = ?", pid, started)


def limited(launch: Launch) -> list[str]:
    """The command line that runs the program under its limits, where the system has `prlimit`."""
    options = [f"--{name}={_grantable(name, value)}" for name, value in launch.limits.items()]
    return [PRLIMIT, *options, "--", *launch.argv] if PRLIMIT else launch.argv


def _spawn(launch: Launch) -> "subprocess.Popen[bytes]":
    try:
        return subprocess.Popen(
            limited(launch),
            bufsize=0,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=launch.env,
            start_new_session=True,
            preexec_fn=None if PRLIMIT else partial(_set_limits, launch.limits),
        )
    except (OSError, ValueError) as error:
        raise NotStartedError(str(error)) from None


def _resource(name: str) -> int:
    return int(getattr(resource, f"RLIMIT_{name.upper()}"))


def _grantable(name: str, value: int) -> int:
    ceiling = resource.getrlimit(_resource(name))[1]
    return value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)


def _set_limits(limits: dict[str, int]) -> None:
    """For systems without `prlimit`, of which some do not know every limit."""
    for name, value in limits.items():
        with suppress(ValueError):
            resource.setrlimit(_resource(name), (_grantable(name, value),) * 2)


def _end_group(pid: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)


async def _exit_code(process: "subprocess.Popen[bytes]", seconds: float) -> int | None:
    """None if it still runs after `seconds`."""
    deadline = time.monotonic() + seconds
    with suppress(AttributeError, OSError):  # Only Linux has pidfd: elsewhere, poll.
        await _until_exit(process.pid, seconds)
    while (code := process.poll()) is None and time.monotonic() < deadline:
        await asyncio.sleep(POLL_SECONDS)
    return code


async def _until_exit(pid: int, seconds: float) -> None:
    handle, loop, woken = os.pidfd_open(pid), asyncio.get_running_loop(), asyncio.Event()
    timer = loop.call_later(seconds, woken.set)
    try:
        loop.add_reader(handle, woken.set)
        await woken.wait()
    finally:
        timer.cancel()
        loop.remove_reader(handle)
        os.close(handle)
