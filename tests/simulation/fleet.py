"""The real scheduler and stages on one thread and a made-up clock, so that hours pass at once, in any order.

The desk is the practice desk behind an httpx transport. Celery is a list, and the gateway is a small model of one.
"""

import itertools
import random
import time
from contextlib import ExitStack, contextmanager, suppress
from unittest import mock

import fakeredis

from judgement.judge import Judge
from practice.desk import PracticeDesk
from practice.server import transport
from scheduler.main import Scheduler
from shared.desk.client import Desk
from shared.project.runbook import Runbook
from shared.settings import Settings
from shared.store import Store
from shared.store.fleet import workers
from tests.simulation.workshop import Workshop
from workers import heartbeat, pipeline
from workers.dependencies import Dependencies

PRINTER = Runbook.model_validate(
    {
        "name": "printer",
        "title": "Cola de impresión detenida",
        "cause": "La cola se detuvo.",
        "symptoms": ["la impresora no imprime", "los trabajos se quedan en la cola de impresión"],
        "params": {"printer": {"pattern": "IMP-[0-9]{4}", "ask": "¿Cuál es el código de la impresora?"}},
        "probe": {"tool": "status", "args": {"printer": "{printer}"}, "faulty": "^down", "healthy": "^up"},
        "fix": [{"tool": "restart", "args": {"printer": "{printer}"}}],
    }
)
RESOLVED = ["claim", "diagnosis", "solution", "changeStatus", "release"]
WAITING = ["claim", "comment", "changeStatus", "release"]
ESCALATED = ["claim", "diagnosis", "escalate"]
OFFERED = ["claim", "comment", "escalate"]


class Killed(BaseException):
    pass


class Fleet:
    def __init__(self, habits, settings):
        self.now = 1_800_000_000.0
        self.desk = PracticeDesk(clock=lambda: self.now, **habits)
        self.workshop = Workshop()
        self.runbooks, self.judge_type = {"printer": PRINTER}, Judge
        self.redis = fakeredis.FakeRedis(server=fakeredis.FakeServer(), decode_responses=True)
        self.messages, self.delivered, self.alerts = [], [], []
        self._printers = itertools.count(1)
        desk = {"url": self.desk.url, "token": self.desk.habits.token} | settings.pop("desk", {})
        self.settings = Settings(**{"shadow": False, "fallback_group": 1, "poll_seconds": 2, "desk": desk} | settings)

    def start(self, worker_count=2):
        """New processes, which remember nothing."""
        self.store = self._store()
        self.client = Desk(self.settings, self.redis, self.store.alerts, transport(self.desk))
        self.scheduler = Scheduler(self.settings, self.store, self.client)
        self.scheduler.gateway = self.workshop
        self.workers = [self._deps() for _ in range(worker_count)]
        self._turns = itertools.cycle(self.workers)

    def _store(self):
        store = Store(self.settings, self.redis, lambda hint: self.messages.append((self.now + hint.countdown, hint)))
        store.alerts.send = lambda kind, message: self.alerts.append((kind, message))
        return store

    def _deps(self):
        store, runbooks = self._store(), self.runbooks
        client = Desk(self.settings, self.redis, store.alerts, transport(self.desk))
        judge = self.judge_type(self.settings, self.redis, runbooks, None, store.alerts)
        return Dependencies(self.settings, store, client, judge, runbooks, self.workshop)

    def outage(self, **facts):
        printer = f"IMP-{next(self._printers):04d}"
        case = self.desk.add("La impresora no imprime", f"La impresora {printer} no imprime.", **facts)
        return case, printer

    def vague(self, **facts):
        return self.desk.add("La impresora no imprime", "Los trabajos se quedan en la cola de impresión.", **facts)

    def request(self, **facts):
        return self.desk.add("Silla nueva", "Necesito una silla para el puesto de recepción.", **facts)

    def sleep(self, seconds):
        self.now += seconds

    def beat(self):
        for deps in self.workers:
            pipeline.restore_interrupted(deps)
            deps.store.runs.revive_heartbeats()
            workers.report_in(self.redis, deps.agent_id, 16)
        for name, (duty, _) in self.scheduler.duties().items():
            if name not in ("learn", "ledger"):
                self.scheduler.attend(name, duty)

    def deliver(self, hint):
        self.delivered.append(hint)
        with suppress(Killed):
            act = heartbeat.beat if hint.task == "heartbeat" else pipeline.advance
            act(next(self._turns), hint.case_id, hint.fence)

    def run(self, seconds=15, *, every=2, until=lambda: False):
        end, next_beat = self.now + seconds, self.now
        while self.now < end and not until():
            if self.now >= next_beat:
                self.beat()
                next_beat = self.now + every
            first = min(self.messages, key=lambda message: message[0], default=None)
            if first and first[0] <= self.now:
                self.messages.remove(first)
                self.now += 0.001
                self.deliver(first[1])
            else:
                self.now = max(self.now, min(first[0] if first else end, next_beat, end))

    def kill_at(self, operation, case=None, times=1):
        """The process dies as that request reaches the desk, which never carries it out."""

        def die():
            raise Killed

        self.desk.before(operation, die, case, times=times)

    def kill_after(self, operation):
        """The desk carries that request out, and the process dies before it hears so."""
        answer = self.desk.answer

        def answer_then_die(*request):
            given = answer(*request)
            if self.desk.ledger[-1].op != operation:
                return given
            self.desk.answer = answer
            raise Killed

        self.desk.answer = answer_then_die

    def lose_redis(self):
        self.redis.flushall()
        self.messages.clear()

    def requeue(self, case):
        self.store.backlog.wake(self.client.case(case.id), requeued=True)

    def written(self, case):
        """All that the desk has accepted from the fleet on this case."""
        accepted = (call for call in self.desk.ledger if call.case == case.id and call.effect)
        return "\n".join(str(value) for call in accepted for value in call.body.values())

    def last_run(self, case):
        return self.store.archive.runs(case.id)[0]


class LiveFleet(Fleet):
    """On the machine's clock, for a test with a real server beside it."""

    now = property(lambda self: time.time(), lambda self, later: None)

    def until(self, condition):
        def is_settled():
            time.sleep(0.002)
            return condition() and not self.store.runs.in_flight()

        self.run(60, every=0.1, until=is_settled)
        assert condition(), "it never happened"


@contextmanager
def simulated(habits=None, **settings):
    fleet = Fleet(habits or {}, settings)
    with ExitStack() as patches:
        for name, fake in {"time": lambda: fleet.now, "monotonic": lambda: fleet.now, "sleep": fleet.sleep}.items():
            patches.enter_context(mock.patch.object(time, name, fake))
        # Loading the system's certificates would be most of each test's time, and nothing here uses TLS.
        patches.enter_context(mock.patch("httpx._transports.default.create_ssl_context"))
        patches.enter_context(mock.patch("shared.desk.retry.random", random.Random(0)))
        # This one wait is in real seconds, which a busy machine can use up.
        patches.enter_context(mock.patch("workers.gateway_io.approvals.PATIENCE_SECONDS", 60))
        fleet.start()
        yield fleet
