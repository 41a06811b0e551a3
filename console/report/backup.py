"""The report's ledger in a backup. It is in Redis, which the gateway and so the rest of a backup never reach."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from console.local.own_redis import own_redis
from console.local.plan import REDIS_FOLDER
from console.local.supervisor import lock_state_dir
from console.operations.client import Fleet, redis_trouble
from shared.errors import UnavailableError
from shared.settings import Settings
from shared.store.connection import StoreError
from shared.store.report.copies import merge_copy, write_copy
from shared.store.report.ledger import Ledger


def save_ledger(settings: Settings, path: Path) -> int | None:
    """Write the ledger to `path`, and return the number of its entries. None if this process has no Redis."""
    with ExitStack() as stack:
        if not settings.redis.url:
            if not (settings.state_dir / REDIS_FOLDER).is_dir():
                return None
            stack.enter_context(lock_state_dir(settings.state_dir))
        with _ledger(settings) as ledger, path.open("w", encoding="utf-8") as output:
            return write_copy(ledger, output)


def restore_ledger(settings: Settings, path: Path) -> int | None:
    """As `save_ledger`, the other way. The caller holds the lock of `state_dir`."""
    if not settings.redis.url and not settings.desk.url:  # A gateway by itself. With a desk, `run` supplies a Redis.
        return None
    with _ledger(settings) as ledger, path.open(encoding="utf-8", newline="\n") as source:
        return merge_copy(ledger, source)


@contextmanager
def _ledger(settings: Settings) -> Iterator[Ledger]:
    with ExitStack() as stack:
        reaching = settings if settings.redis.url else stack.enter_context(own_redis(settings))
        try:
            yield Ledger(Fleet(reaching).redis)
        except StoreError as error:
            raise UnavailableError(redis_trouble(reaching, error)) from None
