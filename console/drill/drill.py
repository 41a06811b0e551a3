"""`kleefleet drill`: real processes work the practice desk while they are killed and the desk misbehaves."""

import json
import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from console.demo.requests import serve_requests
from console.drill.cases import request_for, story, twist_for
from console.drill.troubles import Trouble
from practice import sample
from practice.api.faults import Kind
from practice.desk import DeskBackup, PracticeDesk
from practice.drill import counts, outcomes, twists
from practice.drill.inbox import Inbox
from practice.drill.trails import Tracker, Trail
from practice.habits import AWKWARD
from practice.redis.failover import RedisPair
from practice.requests.mix import RequestMix
from practice.rig import Rig
from practice.server import serve
from practice.site import Site

VICTIMS = ("worker", "worker-2", "gateway", "worker", "scheduler", "worker-2", "redis")
FAULTS: tuple[Kind, ...] = (
    "500",
    "500_after",
    "proxy",
    "proxy_after",
    "cut_before",
    "cut_after",
    "garbled",
    "trickle",
    "notices",
    "in_flight",
    "lease_lost",
)
SILENCES: tuple[Kind, ...] = ("429", "503")
FAULT_SHARE = 0.04
TAKEOVER_SHARE = 0.03
# Longer than a lease, since a case whose claim was lost cannot be taken again sooner.
STALL_SECONDS = 150
# Room for a failover, a backup, a restore, and the cases that then get used Ids.
FEWEST_WAVES = 4
RESTORE_SECONDS = 3
MAIL_SECONDS = 1
# Not the fallback group, so that a case which was sent there instead shows.
GROUP = 3


@dataclass
class DrillReport:
    cases: int
    seed: int
    seconds: float
    kills: dict[str, int]
    faults: dict[str, int]
    troubles: dict[str, int]
    alerts: dict[str, int]
    takeovers: int
    requests: dict[str, int]
    """How many of the cases were service requests, by kind."""
    carried_out: int
    """The requests whose change is in the directory."""
    endings: dict[str, int]
    repairable_escalated: int
    """Cases that a runbook would have resolved, and that went to a person instead."""
    failures: dict[str, list[str]]

    @property
    def passed(self) -> bool:
        return not any(self.failures.values())


def drill(
    folder: Path,
    *,
    cases: int,
    kills: int,
    seed: int,
    awkward: bool,
    troubles: Collection[Trouble],
    tell: Callable[[str], None],
) -> DrillReport:
    habits: dict[str, Any] = (AWKWARD if awkward else {}) | {"max_lease_minutes": 1, "per_minute": 12_000}
    with ExitStack() as stack:
        desk = stack.enter_context(serve(PracticeDesk(seed=seed, **habits)))
        site, inbox = stack.enter_context(Site(folder / "site")), stack.enter_context(Inbox())
        sample.write_project(folder, site.url)
        requests = _add_requests(stack, folder, seed) if Trouble.REQUESTS in troubles else None
        # A week's work arrives in minutes, and three approvers get all its mail.
        hourly_limits = {"repairs_per_hour": cases, "mail_per_hour": cases}
        rig = stack.enter_context(Rig(folder, desk, alert_urls=inbox.url, **hourly_limits))
        rig.settings["console_url"] = rig.url("console")
        redis = stack.enter_context(RedisPair(rig))
        rig.up("gateway", "scheduler", "worker", "worker-2", *(["console"] if requests else []))
        exercise = Drill(rig, site, inbox, seed, troubles, tell, requests)
        report = exercise.run(redis, cases, kills)
        if not report.passed:
            _dump(rig.logs / "ledger.jsonl", desk.ledger[:])
            _dump(rig.logs / "trails.jsonl", exercise.tracker.trails())
            _dump(rig.logs / "alerts.jsonl", inbox.alerts[:])
            _dump(rig.logs / "requests.jsonl", list(requests.requests.values()) if requests else [])
        return report


def _add_requests(stack: ExitStack, folder: Path, seed: int) -> RequestMix:
    served = stack.enter_context(serve_requests())
    served.add_runbooks(folder, without="unlock-account")
    (folder / ".env").write_text(served.dot_env(), encoding="utf-8")
    return RequestMix(served.directory, served.mail, random.Random(seed))


def _dump(path: Path, records: list[Any]) -> None:
    lines = [json.dumps(asdict(each), ensure_ascii=False, default=dict) + "\n" for each in records]
    path.write_text("".join(lines), encoding="utf-8")


class Drill:
    def __init__(
        self,
        rig: Rig,
        site: Site,
        inbox: Inbox,
        seed: int,
        troubles: Collection[Trouble],
        tell: Callable[[str], None],
        requests: RequestMix | None = None,
    ) -> None:
        self.rig, self.desk, self.site, self.inbox = rig, rig.desk, site, inbox
        self.seed, self.troubles, self.tell = seed, troubles, tell
        self.requests, self._mail_read = requests, 0.0
        self.dice = random.Random(seed)
        self.tracker = Tracker(self.desk, site)
        self.filed = 0
        self.injected: Counter[str] = Counter()
        self.kills: list[tuple[str, float]] = []
        """Each victim's command, and when it died."""
        self.died: list[str] = []

    def run(self, redis: RedisPair, cases: int, kills: int) -> DrillReport:
        began = time.monotonic()
        self.site.repair_seconds = 0.1  # Leaves room for a kill between a repair and its record.
        for kind in FAULTS:
            op = "POST" if kind in ("in_flight", "lease_lost") else None
            self.desk.inject(kind, op, times=None, chance=FAULT_SHARE / len(FAULTS))
        for silencing in SILENCES:
            self.desk.inject(silencing, times=1, chance=1 / (3 * cases))
        self._send_waves(redis, cases, kills)
        last, changed = -1, time.monotonic()
        while self._open() and time.monotonic() - changed < STALL_SECONDS:
            if self._open() != last:
                last, changed = self._open(), time.monotonic()
            self.wait(0.5)
        self.wait(3)  # A late duplicate would land now.
        self._wait_until(lambda: not counts.unrecorded_fixes(self.tracker.trails(), self.inbox.alerts), 60, step=1)
        self._wait_until(lambda: not self._lost_requests(), 30, step=1)  # The last passwords are yet to be fetched.
        return self.report(time.monotonic() - began)

    def _send_waves(self, redis: RedisPair, cases: int, kills: int) -> None:
        """File the cases in waves, so that every kill meets work in hand."""
        waves, backup = max(kills, FEWEST_WAVES), None
        for wave in range(1, waves + 1):
            arrivals = cases * wave // waves - self.filed
            self.file(arrivals)
            self._await_writes(self.dice.randint(0, 2 * arrivals))
            if Trouble.FAILOVER in self.troubles and wave == waves // 4:
                redis.fail_over()
                self.injected[Trouble.FAILOVER] += 1
            if backup:
                self._restore(backup)
            backup = self.desk.back_up() if Trouble.RESTORE in self.troubles and wave == waves // 2 else None
            if wave <= kills:
                victim = VICTIMS[(wave - 1) % len(VICTIMS)]
                self._kill(redis.primary if victim == "redis" else victim)

    def file(self, count: int) -> None:
        for _ in range(count):
            self.filed += 1
            twist = twist_for(self.filed, self.troubles)
            if self.requests and (kind := request_for(self.filed)):
                told = self.requests.story(self.filed, kind)
            else:
                told = story(self.filed, self.dice, twist)
            with self.desk.lock:
                case = sample.file_story(told, self.desk, self.site)
                case.group = GROUP
                self.tracker.follow(told, case)
                if twist and told.stops:
                    twists.arrange(twist, case, told.stops, self.desk, self.site, self.dice)
                    self.injected[twist] += 1
                elif self.dice.random() < TAKEOVER_SHARE:
                    op = self.dice.choice(["claim", "diagnosis", "solution", "changeStatus"])
                    self.desk.before(op, partial(self.desk.take_over, case), case)

    def _restore(self, backup: DeskBackup) -> None:
        """Restore the desk, once the fleet has finished about half of the cases that the backup lacks."""
        newer = [trail for trail in self.tracker.present if trail.case.id not in backup.cases]
        self._wait_until(lambda: 2 * sum(trail.finished for trail in newer) >= len(newer), 60)
        outage = self.desk.inject("proxy", times=None)
        self.wait(RESTORE_SECONDS)
        with self.desk.lock:
            self.tracker.restore(backup)
            outage.stop()
        self.injected[Trouble.RESTORE] += 1

    def _kill(self, victim: str) -> None:
        """Kill a process while the desk holds a write, so that it takes effect and its sender may never learn so."""
        dead = threading.Event()

        def strike() -> None:
            self.rig.kill(victim)
            self.kills.append((victim.partition("-")[0], time.time()))
            dead.set()

        trigger = self.desk.before("POST", strike)
        dead.wait(3)
        with self.desk.lock:
            trigger.stop()
        if not trigger.fired:
            strike()
        dead.wait()
        time.sleep(self.dice.random())
        self.rig.up(victim)

    def _await_writes(self, count: int) -> None:
        start = len(self.desk.ledger)
        self._wait_until(lambda: sum(call.effect for call in self.desk.ledger[start:]) >= count, 15)

    def _wait_until(self, condition: Callable[[], bool], seconds: float, step: float = 0.05) -> None:
        deadline = time.monotonic() + seconds
        while not condition() and time.monotonic() < deadline:
            self.wait(step)

    def wait(self, seconds: float) -> None:
        """Sleep, then start what has died, and play the requesters and approvers who were asked something."""
        time.sleep(seconds)
        for name in [name for name in self.rig.named if not self.rig.alive(name)]:
            self.died.append(name)
            self.rig.up(name)
        for trail in self.tracker.present:
            case, answer = trail.case, trail.story.answer
            if answer and trail.ending == "waiting" and all(r.role != "requester" for r in case.comments):
                self.desk.reply(case, f"Es la {answer}.")
        if self.requests and time.monotonic() > self._mail_read + MAIL_SECONDS:
            self.requests.read_mail()
            self._mail_read = time.monotonic()
        self.tell(f"{self.filed - self._open()} cases done, {self._open()} open, {len(self.kills)} kills")

    def _open(self) -> int:
        return sum(not trail.finished for trail in self.tracker.present)

    def _lost_requests(self) -> list[str]:
        return self.requests.lost(self.tracker.present, self.inbox.alerts) if self.requests else []

    def report(self, seconds: float) -> DrillReport:
        present = self.tracker.present
        endings = Counter(trail.ending or "unfinished" for trail in present)
        endings += Counter(erased=self.filed - len(present))
        return DrillReport(
            cases=self.filed,
            seed=self.seed,
            seconds=round(seconds, 1),
            kills=dict(Counter(victim for victim, _ in self.kills)),
            faults=dict(Counter(call.fault for call in self.desk.ledger if call.fault).most_common()),
            troubles=dict(self.injected),
            alerts=dict(Counter(alert.title.removeprefix("kleefleet: ") for alert in self.inbox.alerts)),
            takeovers=endings["taken"],
            requests=self.requests.tally() if self.requests else {},
            carried_out=self.requests.carried_out() if self.requests else 0,
            endings=dict(endings.most_common()),
            repairable_escalated=sum(t.story.ends == "resolved" and bool(t.case.escalations) for t in present),
            failures=self._failures(self.tracker.trails()),
        )

    def _failures(self, trails: list[Trail]) -> dict[str, list[str]]:
        def cases(test: Callable[[Trail], bool], among: list[Trail] = trails) -> list[str]:
            return list(dict.fromkeys(trail.name for trail in among if test(trail)))

        def is_left_faulty(trail: Trail) -> bool:
            return outcomes.faults_left(trail.story, trail.case, self.site)

        def is_untried(trail: Trail) -> bool:
            was_asked = self.requests is not None and self.requests.was_asked(trail.story)
            return not was_asked and counts.handed_over_untried(trail, gateway_kills)

        incidents = [trail for trail in trails if not trail.is_request]
        writes = [f"{trail.name} {op}" for trail in trails for op in counts.repeated_writes(trail)]
        gateway_kills = [at for victim, at in self.kills if victim == "gateway"]
        return {
            "lost": cases(counts.lost),
            "repeated": writes + outcomes.repeated_repairs(self.site),
            "left claimed": cases(counts.left_claimed),
            "resolved without a repair": cases(is_left_faulty, incidents),
            "proof did not hold": cases(counts.proof_not_held, incidents),
            "proof had aged": cases(counts.proof_aged),
            "person overridden": cases(counts.person_overridden),
            "late fixes": cases(counts.late_fix),
            "unrecorded fixes": [trail.name for trail in counts.unrecorded_fixes(trails, self.inbox.alerts)],
            "harmed by a refusal": cases(counts.harmed_by_a_refusal),
            "written on the wrong case": cases(counts.wrong_case),
            "handed over untried": cases(is_untried),
            "requests granted twice": self.requests.granted_twice() if self.requests else [],
            "granted without consent": self.requests.without_consent() if self.requests else [],
            "requests lost": self._lost_requests(),
            "process exited by itself": self.died,
        }
