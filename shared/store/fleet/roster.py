"""The operators' credentials, and their decisions that the gateway has yet to sign.

In a fleet with no gateway this is the list of operators. Otherwise it is a copy, which lets people look at the fleet
and pause it while the gateway is down: no more than Redis's own password allows.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import cast

from redis import Redis, WatchError

from shared.gateway.people import Credential, Reported
from shared.store import keys, records


class Roster:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def find(self, digest: str) -> Credential | None:
        return records.read(self._redis, Credential, cast(str | None, self._redis.hget(keys.OPERATORS, digest)))

    def credentials(self) -> list[Credential]:
        """Oldest first."""
        stored = cast(list[str], self._redis.hvals(keys.OPERATORS))
        found = records.read_all(self._redis, Credential, (("", each) for each in stored))
        return sorted(found, key=lambda each: each.added)

    def add(self, credential: Credential) -> None:
        self._redis.hset(keys.OPERATORS, credential.digest, records.write(credential))

    def remove(self, *digests: str) -> None:
        if digests:
            self._redis.hdel(keys.OPERATORS, *digests)

    def replace(self, read: Callable[[], Sequence[Credential]]) -> None:
        """Store what `read` gives, unless somebody is added or removed meanwhile, which that may not show."""
        with suppress(WatchError), self._redis.pipeline() as batch:
            batch.watch(keys.OPERATORS)  # type: ignore[no-untyped-call]
            credentials = read()
            batch.multi()
            batch.delete(keys.OPERATORS)
            for each in credentials:
                batch.hset(keys.OPERATORS, each.digest, records.write(each))
            batch.execute()

    def keep_unsigned(self, decision: Reported) -> None:
        self._redis.hsetnx(keys.UNSIGNED, decision.key, records.write(decision))

    def hand_over(self, report: Callable[[Reported], None]) -> None:
        """Report each unsigned decision, oldest first. One that is reported twice is still signed once."""
        stored = cast(list[str], self._redis.hvals(keys.UNSIGNED))
        found = records.read_all(self._redis, Reported, (("", each) for each in stored))
        for decision in sorted(found, key=lambda each: each.at or 0):
            report(decision)
            self._redis.hdel(keys.UNSIGNED, decision.key)
