"""Whether the running fleet is in shadow mode. A console's own settings may say otherwise."""

from typing import Literal

from redis import Redis

from shared.store import keys

Mode = Literal["shadow", "live"]


def announce(redis: Redis, *, shadow: bool) -> None:
    redis.set(keys.MODE, "shadow" if shadow else "live", ex=keys.MODE.seconds)


def current(redis: Redis) -> Mode | None:
    """None while no scheduler runs."""
    modes: dict[object, Mode] = {"shadow": "shadow", "live": "live"}
    return modes.get(redis.get(keys.MODE))
