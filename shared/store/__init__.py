"""Everything that the fleet keeps in Redis. No other package names a key or sends a command; keys.py lists them."""

from functools import cached_property

from redis import Redis

from shared.runtime.alerts import Alerts
from shared.settings import Settings
from shared.store.cases.archive import Archive
from shared.store.cases.audit_log import AuditLog
from shared.store.cases.backlog import Backlog
from shared.store.cases.runs import Runs, Send, TaskMessage
from shared.store.cases.states import CaseStates
from shared.store.desk.preflight import PreflightCache
from shared.store.desk.restores import Restores
from shared.store.fleet.desk_traits import LearnedTraits
from shared.store.fleet.halts import Halts
from shared.store.fleet.outages import Outages
from shared.store.fleet.sent_alerts import SentAlerts
from shared.store.scheduling.duty_locks import DutyLocks
from shared.store.scheduling.full_scans import FullScans
from shared.store.scheduling.polls import Polls


class Store:
    """The parts of the store, on one connection. `send` replaces Celery as the carrier of task messages."""

    def __init__(self, settings: Settings, redis: Redis, send: Send | None = None) -> None:
        self.redis = redis
        self.runs = Runs(redis, send or self._send)
        self.clock = self.runs.clock
        self.backlog = Backlog(redis, self.runs)
        self.case_states = CaseStates(redis)
        self.archive = Archive(redis)
        self.desk_traits = LearnedTraits(redis)
        self.audit_log = AuditLog(redis, settings.keep_days)
        self.preflight = PreflightCache(redis)
        self.restores = Restores(redis)
        self.outages = Outages(redis)
        self.polls = Polls(redis)
        self.full_scans = FullScans(redis)
        self.duty_locks = DutyLocks(redis)
        self.alerts = Alerts(settings, SentAlerts(redis).is_news)
        self.halts = Halts(redis, self.alerts)
        self._settings = settings

    def _send(self, message: TaskMessage) -> None:
        self._sender(message)

    @cached_property
    def _sender(self) -> Send:
        from shared.store import broker  # Celery is slow to import, and most commands send nothing.

        return broker.sender(broker.make_app(self._settings))
