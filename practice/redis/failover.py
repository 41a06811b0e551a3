"""A Redis primary and its replica behind one address, and a real failover between them."""

from typing import Any, Self

from redis import Redis

from practice.redis.forwarder import Forwarder
from practice.rig import Rig


class RedisPair:
    """Starts both as processes of `rig`. The processes that the rig starts afterwards use the one address."""

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self.primary, self.replica = "redis", "redis-2"
        rig.up(self.primary, self.replica)
        self._address = Forwarder(rig.ports[self.primary])
        rig.settings["redis_url"] = rig.redis_url = f"redis://127.0.0.1:{self._address.port}/0"
        self._ask(self.primary, "CONFIG", "SET", "repl-diskless-sync-delay", 0)
        self._ask(self.replica, "REPLICAOF", "127.0.0.1", rig.ports[self.primary])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._address.stop()

    def fail_over(self) -> None:
        """The two swap roles, and no write is lost. Open connections stay with the old primary, now read-only."""
        self._rig.until(lambda: self._replication(self.primary).get("slave0", {}).get("state") == "online")
        self._ask(self.primary, "FAILOVER")
        self._rig.until(lambda: self._replication(self.replica)["role"] == "master")
        self.primary, self.replica = self.replica, self.primary
        self._address.target = self._rig.ports[self.primary]

    def _ask(self, name: str, *command: str | int) -> None:
        with Redis("127.0.0.1", self._rig.ports[name]) as redis:
            redis.execute_command(*command)

    def _replication(self, name: str) -> dict[str, Any]:
        with Redis("127.0.0.1", self._rig.ports[name]) as redis:
            return dict(redis.info("replication"))
