"""Containers without an engine: bubblewrap gives a command its mounts, its user and a read-only root.

They share this machine's network, so each gets a loopback address of its own in place of 0.0.0.0.
"""

import json
import re
import secrets
import shlex
import socket
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

import httpx

from shared.runtime.subprocesses import ProcessGroup

REPO = Path(__file__).parents[2]
SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc", sys.base_prefix)
# This checkout and its environment stand in for the image's /opt/kleefleet, which test_image.py builds.
INSTALLED = (("--ro-bind", sys.prefix, "/opt/kleefleet"), *(("--ro-bind", each, each) for each in (REPO, sys.prefix)))


@dataclass
class Stage:
    """One stage of the Dockerfile."""

    steps: list[tuple[str, str]] = field(default_factory=list)

    def last(self, instruction):
        return dict(self.steps)[instruction]

    @property
    def env(self):
        pairs = (pair for kind, text in self.steps if kind == "ENV" for pair in shlex.split(text))
        return dict(pair.split("=", 1) for pair in pairs)

    @property
    def entrypoint(self):
        return json.loads(self.last("ENTRYPOINT"))


def dockerfile():
    text = re.sub(r"(?m)^#.*\n|\\\n", "", (REPO / "Dockerfile").read_text())
    stages = [Stage()]
    for kind, _, rest in (line.partition(" ") for line in text.splitlines() if line):
        if kind == "FROM":
            stages.append(Stage())
        stages[-1].steps.append((kind, rest))
    return stages[1:]


IMAGE = dockerfile()[-1]


def confined(mounts, *, user, workdir, options=()):
    """The start of a command line. `mounts` are bubblewrap's options, and may hide one another in order."""
    return [
        *("bwrap", "--die-with-parent", "--unshare-user", "--unshare-pid", "--cap-drop", "ALL", *options),
        *("--uid", str(user), "--gid", str(user), "--proc", "/proc", "--dev", "/dev"),
        *(word for path in SYSTEM for word in ("--ro-bind-try", path, path)),
        *(str(word) for mount in mounts for word in mount),
        *("--dir", workdir, "--chdir", workdir, "--remount-ro", "/", "--"),
    ]


class Containers(ProcessGroup):
    def __init__(self, folder, names):
        super().__init__(folder, folder / "logs")
        subnet = f"127.{1 + secrets.randbelow(250)}.{secrets.randbelow(250)}"
        self.address = {name: f"{subnet}.{n}" for n, name in enumerate(names, 1)}
        self.hosts = {"localhost": "127.0.0.1", **self.address}
        self._prefix = {}

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()

    def volume(self, name):
        path = self.folder / "volumes" / name
        path.mkdir(parents=True, exist_ok=True)
        return path

    def run(self, name, argv, env, mounts, *, user, workdir, ports=()):
        """`mounts` are (folder, target, read_only)."""
        address = self.address[name]
        for port in ports:
            socket.create_server((address, port)).close()  # Or the test would talk to somebody else's server.
        hosts = self.folder / f"{name}.hosts"
        hosts.write_text("".join(f"{ip} {host}\n" for host, ip in self.hosts.items()))
        binds = [("--ro-bind" if read_only else "--bind", source, target) for source, target, read_only in mounts]
        self._prefix[name] = confined(
            [*binds, *INSTALLED, ("--ro-bind", hosts, "/etc/hosts")],
            user=user,
            workdir=workdir,
            options=("--unshare-uts", "--hostname", name),
        )
        argv = [word.replace("0.0.0.0", address) for word in argv]
        env = {key: value.replace("0.0.0.0", address) for key, value in env.items()}
        self.start(name, [*self._prefix[name], *argv], env)

    def execute(self, name, *argv):
        """As `kubectl exec` would."""
        argv = [word.replace("127.0.0.1", self.address[name]) for word in argv]
        env = self.named[name].env
        return subprocess.run([*self._prefix[name], *argv], env=env, capture_output=True, text=True, timeout=90)

    def status(self, name, port, path, **options):
        url = f"http://{self.address[name]}:{port}{path}"
        try:
            return httpx.get(url, trust_env=False, timeout=30, **options).status_code
        except httpx.TransportError:
            return None

    def until(self, condition, seconds=90):
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            crashed = [name for name, child in self.named.items() if child.process.poll()]
            if crashed or time.monotonic() > deadline:
                raise AssertionError("\n".join(f"--- {n}\n{self.last_words(n)}" for n in crashed or self.named))
            time.sleep(0.2)
        return found
