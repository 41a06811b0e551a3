"""Everything that the fleet keeps in Redis, behind one connection."""

import hashlib
import time
from functools import cached_property

from redis import Redis, RedisError

from shared.runtime.alerts import Alerts
from shared.settings import Settings
from shared.store.cases.archive import Archive
from shared.store.cases.backlog import Backlog
from shared.store.cases.runs import Runs, Send, TaskMessage
from shared.store.cases.states import CaseStates
from shared.store.fleet.desk_traits import LearnedTraits
from shared.store.fleet.halts import Halts

LAST_POLL = "kf:polled"
MODE = "kf:mode"
"""`shadow` or `live`, as the running scheduler has it."""
REPEAT_ALERT_SECONDS = 300


class Store:
    def __init__(self, settings: Settings, redis: Redis, send: Send | None = None) -> None:
        self.redis = redis
        self.runs = Runs(redis, send or self._send)
        self.clock = self.runs.clock
        self.backlog = Backlog(redis, self.runs)
        self.case_states = CaseStates(redis)
        self.archive = Archive(redis)
        self.desk_traits = LearnedTraits(redis)
        self.alerts = Alerts(settings, self._is_news)
        self.halts = Halts(redis, self.alerts)
        self._settings = settings
        self._alerted: dict[str, float] = {}

    def _is_news(self, message: str) -> bool:
        key = f"kf:alerted:{hashlib.sha256(message.encode()).hexdigest()[:16]}"
        try:
            return bool(self.redis.set(key, 1, nx=True, ex=REPEAT_ALERT_SECONDS))
        except RedisError:
            return self._is_news_here(key)

    def _is_news_here(self, key: str) -> bool:
        """Without Redis, one alert from each process is better than none."""
        now = time.monotonic()
        recent = {each: at for each, at in self._alerted.items() if now - at < REPEAT_ALERT_SECONDS}
        self._alerted = {key: now} | recent
        return key not in recent

    def _send(self, hint: TaskMessage) -> None:
        self._sender(hint)

    @cached_property
    def _sender(self) -> Send:
        from shared.runtime import broker  # Celery is slow to import, and most commands send nothing.

        return broker.sender(broker.make_app(self._settings))
