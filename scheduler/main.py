"""`kleefleet scheduler`: Celery beat, and the consumer of its ticks. Any number may run, and a short lock picks one."""

import threading
from collections.abc import Callable

import structlog
from celery import Celery
from celery import beat as celery_beat

from learning import refresh
from scheduler import full_scan, poll, sweep
from scheduler.bookkeeping import Bookkeeper
from scheduler.departures import Departures
from scheduler.gateway_waits import GatewayWaits
from scheduler.gauges import Gauges
from scheduler.listing import Lister
from scheduler.repaired_cases import wake_repaired
from shared.consumer import consume, ignoring_redis_errors
from shared.desk import preflight
from shared.desk.client import Desk
from shared.desk.parsing.field_map import MissingFactError
from shared.errors import FleetError, UnavailableError
from shared.gateway.operator_client import OperatorGateway
from shared.project.gateway_use import has_gateway
from shared.settings import Settings
from shared.store import Store, broker, connection, tenancy
from shared.store.cases import fix_reports, reopenings
from shared.store.fleet import mode
from shared.store.fleet.roster import Roster

log = structlog.get_logger()
PREFLIGHT_MARGIN_SECONDS = 30
"""The check is made again this long before it runs out, so that no worker has to wait for it."""


class Scheduler:
    def __init__(self, settings: Settings, store: Store, desk: Desk) -> None:
        self.settings = settings
        self.store = store
        self.desk = desk
        self.lister = Lister(settings, store, desk)
        self.gateway = OperatorGateway(settings) if settings.gateway.token and has_gateway(settings) else None
        self.departures = Departures(self.lister)
        self.gateway_waits = GatewayWaits(store, desk)
        self.revived: Callable[[int], None] = lambda count: None
        self._started = False

    def duties(self) -> dict[str, tuple[Callable[[], None], float]]:
        """The periodic tasks by name, each with the seconds between its ticks. An idle tick costs the desk nothing."""
        return {
            "poll": (self.poll, min(self.settings.poll_seconds, 1)),
            "survey": (self.full_scan, 1),  # Schedulers of an earlier release know the task and its lock by this name.
            "sweep": (self.sweep, 1),
            "approvals": (self.approvals, 5),
            "incidents": (self.incidents, 5),
            "reopenings": (self.report_to_gateway, 5),
            "learn": (self.learn, 60),
            "ledger": (self.keep_ledger, 60),
        }

    def poll(self) -> None:
        store = self.store
        if not self._started or not store.polls.have_begun():
            # Before any case is queued, or the first ones would be handed over unrouted.
            refresh.restore(self.settings, store.redis)
        if not self._started:
            # The settings may be new: the scope, the field map, or the end of shadow mode.
            store.halts.end("fields")
            preflight.check(self.settings, self.desk, store.redis, store.halts, fresh=True)
            store.full_scans.discard()
            self._started = True
        elif store.preflight.seconds_left() < PREFLIGHT_MARGIN_SECONDS:
            preflight.check(self.settings, self.desk, store.redis, store.halts)
        if self._may_list():
            poll.poll(self.lister, self.departures)

    def full_scan(self) -> None:
        if self._started and self.store.polls.have_begun() and self._may_list():
            full_scan.go_on(self.lister)

    def sweep(self) -> None:
        mode.announce(self.store.redis, shadow=self.settings.shadow)
        self.revived(sweep.sweep(self.settings, self.store))

    def approvals(self) -> None:
        if self.gateway:
            self.gateway_waits.compare(self.gateway, shadow=self.settings.shadow)

    def incidents(self) -> None:
        if self.gateway and not self.settings.shadow:
            wake_repaired(self.store, self.gateway)

    def report_to_gateway(self) -> None:
        """Tell the gateway what workers could not, because it was down."""
        if self.gateway:
            reopenings.report_all(self.store.redis, self.gateway)
            fix_reports.report_all(self.store.redis, self.gateway)
            Roster(self.store.redis).hand_over(self.gateway.report)

    def learn(self) -> None:
        refresh.refresh(self.settings, self.store.redis, self.desk, seconds=30)

    def keep_ledger(self) -> None:
        if self._may_list():
            Bookkeeper(self.settings, self.store, self.desk, self.gateway).tick()

    def _may_list(self) -> bool:
        return not {"setup", "fields"} & self.store.halts.current().keys()

    def attend(self, name: str, duty: Callable[[], None]) -> None:
        """Do one duty, and deal with its failure."""
        try:
            tenancy.occupy(self.settings, self.store.redis)
            duty()
        except tenancy.ForeignDatabaseError:
            return  # The process is about to stop and say why. Until then it leaves the other desk's records alone.
        except UnavailableError as error:
            log.debug("duty_put_off", duty=name, why=str(error))
        except MissingFactError as error:
            self.store.halts.begin("fields", f"No case is claimed: {error}")
        except FleetError as error:
            self.store.alerts.send("scheduler", f"The scheduler's `{name}` fails: {error}.")
            self.store.duty_locks.rest(name)


def serve(settings: Settings) -> None:
    app = broker.make_app(settings)
    redis = connection.connect(settings)
    store = Store(settings, redis, broker.sender(app))
    scheduler = Scheduler(settings, store, Desk(settings, redis, store.alerts))
    gauges = Gauges(settings, store, scheduler.desk)
    scheduler.revived = gauges.count_resent
    running: set[str] = set()
    duties = scheduler.duties()
    for name, (duty, seconds) in duties.items():
        _schedule(app, scheduler, running, name, duty, seconds)
    # The plain scheduler keeps its times in memory: it writes no file, and it outlives Redis.
    beat = threading.Thread(target=celery_beat.Service(app, 1, scheduler_cls=celery_beat.Scheduler).start, daemon=True)
    beat.start()

    def keep() -> None:
        for name in running.copy():
            store.duty_locks.renew(name)
        gauges.update()

    consume(
        app,
        settings,
        redis,
        role="scheduler",
        queues=[broker.SCHEDULER],
        threads=len(duties) + 2,
        every_two_seconds=keep,
        alive=beat.is_alive,
    )


def _schedule(
    app: Celery, scheduler: Scheduler, running: set[str], name: str, duty: Callable[[], None], seconds: float
) -> None:
    locks = scheduler.store.duty_locks

    # Ticks would crowd the cases out of Flower.
    @app.task(name=name, send_events=False)
    def _() -> None:
        with ignoring_redis_errors():
            if name in running or not locks.acquire(name):
                return
            running.add(name)
            try:
                scheduler.attend(name, duty)
            finally:
                running.discard(name)
                locks.release(name)

    app.conf.beat_schedule[name] = {
        "task": name,
        "schedule": broker.every(seconds),
        "options": {"queue": broker.SCHEDULER},
    }
