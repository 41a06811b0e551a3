"""Finding and configuring a private Redis server on this machine."""

import shutil
from pathlib import Path

from shared.runtime.private_files import write_private

HOW_TO_GET_REDIS = "install it with `apt install redis-server` or `brew install redis`"


def redis_program() -> str | None:
    return shutil.which("redis-server") or shutil.which("valkey-server")


def redis_argv(program: str, folder: Path, port: int, password: str = "") -> list[str]:
    """For a Redis on loopback that keeps its data in `folder`. The password stays off the command line."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    lines = ["bind 127.0.0.1", f"port {port}", 'save ""', "appendonly yes", "maxmemory-policy noeviction"]
    write_private(folder / "redis.conf", "\n".join([*lines, f'requirepass "{password}"', ""]))
    return [program, str(folder.absolute() / "redis.conf"), "--dir", str(folder.absolute())]
