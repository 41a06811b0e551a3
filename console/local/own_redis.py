"""The Redis that `kleefleet run` keeps in `state_dir`, started alone for a command while `run` is stopped."""

import os
import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from console.local.plan import REDIS_FOLDER
from shared.errors import SetupError
from shared.runtime.listener import free_port
from shared.runtime.redis_server import HOW_TO_GET_REDIS, redis_argv, redis_program
from shared.runtime.subprocesses import ProcessGroup
from shared.settings import Settings
from shared.store.connection import StoreError, connect
from shared.store.fleet.halts import Halts


@contextmanager
def own_redis(settings: Settings) -> Iterator[Settings]:
    """Yields settings that reach it. The caller must hold the lock of `state_dir`."""
    if not (program := redis_program()):
        raise SetupError(f"the fleet's records are kept by redis-server: {HOW_TO_GET_REDIS}")
    port, password = free_port(), secrets.token_hex(20)
    redis = type(settings.redis).model_validate({"url": f"redis://:{password}@127.0.0.1:{port}/0"})
    reaching = settings.model_copy(update={"redis": redis})
    with closing(ProcessGroup(Path(), settings.state_dir / "logs")) as group:
        group.start("redis", redis_argv(program, settings.state_dir / REDIS_FOLDER, port, password), os.environ)
        group.await_start("redis", lambda: _has_loaded(reaching))
        yield reaching
        group.terminate("redis")  # It then syncs its file.


def _has_loaded(settings: Settings) -> bool:
    with suppress(StoreError), connect(settings) as redis:
        Halts(redis).current()  # Any read fails until the file is loaded.
        return True
    return False
