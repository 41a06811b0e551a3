"""One Redis database serves one desk. Cases are kept by Id, so two desks would be taken for each other."""

from contextlib import suppress
from typing import cast
from urllib.parse import urlsplit

from redis import Redis, RedisError

from shared.errors import SetupError
from shared.settings import Settings, variable
from shared.store import keys


class ForeignDatabaseError(SetupError):
    """The Redis database holds the work of another desk."""


def place(url: str) -> tuple[str, int | None, str]:
    """What tells one desk from another. Turning on TLS or naming `index.php` does not make a new one."""
    parts = urlsplit(url)
    port = None if parts.port in (80, 443) else parts.port
    return parts.hostname or "", port, parts.path.removesuffix("index.php").rstrip("/")


def check(settings: Settings, redis: Redis) -> None:
    """Refuse a database that is another desk's, and change nothing. An outage is left for the caller to meet."""
    if settings.desk.url:
        with suppress(RedisError):
            _refuse_another(settings, cast(str | None, redis.get(keys.DESK)))


def occupy(settings: Settings, redis: Redis) -> None:
    """Make the database this desk's, unless it is another's. One that names no desk is adopted with all it holds."""
    if not (url := settings.desk.url):
        return
    if (tenant := cast(str | None, redis.get(keys.DESK))) is None:
        redis.set(keys.DESK, url, nx=True)
        tenant = cast(str | None, redis.get(keys.DESK))
    _refuse_another(settings, tenant)
    if tenant != url:
        redis.set(keys.DESK, url)


def _refuse_another(settings: Settings, tenant: str | None) -> None:
    desk = settings.desk
    if tenant is None or place(tenant) in [place(url) for url in (desk.url, desk.moved_from) if url]:
        return
    raise ForeignDatabaseError(
        f"desk.url is {desk.url}, but this Redis database holds the work of the desk at {tenant}.\n"
        "If they are two desks, give each a database of its own in redis.url (such as redis://HOST/1),"
        " or a project folder of its own with `kleefleet run`.\n"
        f'If it is one desk that has moved, set desk.moved_from = "{tenant}" (or {variable("desk.moved_from")})'
        " and start again. Nothing is lost."
    )
