"""Bubblewrap: a tool sees the system's programs and `tools/`, read-only, and nothing else of the project."""

import shutil
import subprocess
from functools import cache
from pathlib import Path

SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache", "/etc/ssl/certs")
NAME_SERVICE = ("/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf")


def sandboxed(argv: list[str], *, network: bool, writable: Path | None = None) -> list[str]:
    """`argv[0]` is an absolute path."""
    project = Path.cwd()
    visible = [*SYSTEM, *(NAME_SERVICE if network else ()), str(project / "tools")]
    if not any(Path(argv[0]).is_relative_to(folder) for folder in visible):
        visible.append(argv[0])
    return [
        *(shutil.which("bwrap") or "bwrap", "--unshare-all", *(["--share-net"] if network else [])),
        *("--die-with-parent", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev"),
        *("--size", str(64 * 2**20), "--tmpfs", "/tmp"),
        *(word for path in visible for word in ("--ro-bind-try", path, path)),
        *(("--bind", str(writable), str(writable)) if writable else ()),
        *("--dir", str(project), "--chdir", str(project), "--remount-ro", "/", "--setenv", "HOME", "/tmp", "--", *argv),
    ]


@cache
def sandbox_problem() -> str:
    """Why no sandbox can be had here, or nothing. Containers often have the program and forbid its namespaces."""
    try:
        argv = sandboxed([shutil.which("true") or "/bin/true"], network=False)
        trial = subprocess.run(argv, capture_output=True, text=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return "bubblewrap (bwrap) is not installed or does not start"
    return f"bubblewrap does not work here: {trial.stderr.strip()}" if trial.returncode else ""
