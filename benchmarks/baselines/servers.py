"""Starting the servers that a baseline needs, on loopback."""

import os
import pwd
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil
import psycopg


def require(*programs: str) -> None:
    if missing := [each for each in programs if not shutil.which(each)]:
        sys.exit(f"put {' and '.join(missing)} on PATH first")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return int(spare.getsockname()[1])


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def listening(argv: Sequence[str], port: int, **options: Any) -> Iterator[psutil.Process]:
    """The process, once it takes connections."""
    with tempfile.TemporaryFile("w+") as log, psutil.Popen(argv, stdout=log, stderr=log, **options) as server:
        try:
            while not _listens(port):
                if server.poll() is not None:
                    log.seek(0)
                    sys.exit(f"{' '.join(argv)} stopped:\n{log.read()}")
                time.sleep(0.05)
            yield server
        finally:
            server.terminate()


@contextmanager
def postgres() -> Iterator[tuple[str, psutil.Process]]:
    """Its URL and its process. Commits are synced, as by default."""
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        options: dict[str, Any] = {"cwd": folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            options["user"] = pwd.getpwnam("nobody").pw_uid
            shutil.chown(folder, "nobody")
        subprocess.run(["initdb", "-U", "bench", "-A", "trust", folder], check=True, capture_output=True, **options)
        argv = ["postgres", "-D", folder, "-h", "127.0.0.1", "-p", str(port), "-k", folder]
        with listening(argv, port, **options) as server:
            url = f"postgresql://bench@127.0.0.1:{port}/postgres"
            while not _takes_queries(url):
                time.sleep(0.05)
            yield url, server


def _takes_queries(url: str) -> bool:
    try:
        psycopg.connect(url).close()
    except psycopg.OperationalError:
        return False
    return True


@contextmanager
def temporal(folder: Path) -> Iterator[str]:
    """The address of Temporal's one-process server, which keeps its history in a file."""
    port = free_port()
    argv = ["temporal", "server", "start-dev", "--headless", "--port", str(port), "--db-filename", str(folder / "t.db")]
    with listening(argv, port):
        yield f"127.0.0.1:{port}"
