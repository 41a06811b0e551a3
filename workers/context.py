"""One task's hold on a run. Every change goes through the fence, so a task that has lost the run stops here."""

from collections.abc import Iterable
from contextlib import suppress

import structlog

from shared.case import Case, Row
from shared.ownership import holder
from shared.run.record import CaseState, Event, Pending, Run, Stage
from shared.store.cases import archive, states
from shared.store.cases.runs import BEATS, DUE, RUN, STARTING, Command, Held, RunLostError, TaskMessage
from shared.verdict import Repair
from workers.dependencies import Dependencies

log = structlog.get_logger()
MOST_EVENTS = 100
FRESH_SECONDS = 10
PROOF_SECONDS = 15
MISREAD = "kf:misread"
"""The cases whose detail lacked a needed fact since one was last read well."""


class ProofAgedError(Exception):
    """The last probe is too old to resolve the case on."""


class RunContext:
    def __init__(self, deps: Dependencies, held: Held) -> None:
        self.deps = deps
        self.clock = deps.store.clock
        self.fence = held.fence
        self.id = held.entry.row.id
        self.key = f"{RUN}{self.id}"
        self.run = held.run or Run(
            # Derived, so that a Redis that lost its last second yields the same request_ids again.
            id=f"{self.id}-{held.admitted:x}",
            entry=held.entry,
            agent_id=deps.agent_id,
            started=self.clock(),
            shadow=deps.settings.shadow,
        )
        self.queued_at = held.entry.first_seen
        self.seen = held.case
        self.over = False
        self._unsaved: list[Command] = []
        self._requests = deps.desk.this_thread.requests

    @property
    def case(self) -> Case:
        """As last read. A case that could never be read has only what the poll showed."""
        return self.seen or Case(**dict(self.run.entry.row))

    @property
    def order(self) -> float:
        """Its place among the requests that wait: finishing the oldest run first keeps every read fresh."""
        return self.run.started - 1e6 * self.run.entry.row.priority

    @property
    def request_seconds(self) -> float:
        """What one request costs of the budget. Under a tiny limit, "a moment ago" has to allow for that."""
        return 60 / (self.deps.desk.bucket.per_minute or 60)

    def is_stale_since(self, at: float) -> bool:
        return self.clock() - at > max(FRESH_SECONDS, 4 * self.request_seconds)

    @property
    def is_stale(self) -> bool:
        """Too long since the last read for a write that carries no version."""
        return self.seen is not None and self.is_stale_since(self.run.read_at)

    @property
    def is_assigned_away(self) -> bool:
        return holder(self.case, self.deps.store.desk_traits.identity()) == "person"

    def check_proof(self, pending: Pending) -> None:
        """Called at the last moment before each try of a write, since waiting and retrying take time."""
        run = self.run
        resolves = pending.write.operation == "changeStatus" and run.plan[0].fields["to_status"] == "resolved"
        if not resolves or pending.landed or not isinstance(run.verdict, Repair):
            return
        if self.clock() - run.proved_at > max(PROOF_SECONDS, 6 * self.request_seconds):
            raise ProofAgedError

    def note(self, what: str, detail: str = "") -> None:
        events = self.run.events
        if not events or (events[-1].what, events[-1].detail) != (what, detail):
            self.run.events = [*events[: MOST_EVENTS - 1], Event(at=self.clock(), what=what, detail=detail)]
            log.debug(what, detail=detail)

    def record_read(self, case: Case, *, at: float, beats: int) -> None:
        run = self.run
        self.seen = case
        row = Row(**{name: getattr(case, name) for name in Row.model_fields} | {"subject": case.subject[:200]})
        run.entry, run.subject = run.entry.model_copy(update={"row": row}), row.subject
        run.read_at, run.beats_at_read, run.writes_since_read, run.version = at, beats, [], case.version
        self.defer(("HSET", self.key, "case", case.model_dump_json(exclude_defaults=True)), ("DEL", MISREAD))

    def defer(self, *commands: Command) -> None:
        """These go with the next save."""
        self._unsaved += commands

    def save(self, *commands: Command) -> None:
        self._count_requests()
        record = ("HSET", self.key, "run", self.run.model_dump_json(), "touched", self.clock())
        self._commit([*self._unsaved, record, *commands])

    def enqueue_next(self, wait: float = 0) -> None:
        """Save, then ask for the run's next task. If that message is lost, the sweep sends it."""
        runs, stage = self.deps.store.runs, self.run.stage
        self.save(("HSET", self.key, "stage", stage, "begun", 0), runs.deadline(self.id, wait))
        runs.send(TaskMessage(stage, self.id, self.fence, self.run.entry.row.number, wait))

    def go_to(self, stage: Stage) -> None:
        self.run.stage = stage
        self.defer(("SREM", STARTING, self.id))

    def finish(self, case_state: CaseState, look_at: float | None, *, failed: bool = False) -> None:
        run = self.run
        self._count_requests()
        run.ended = self.clock()
        self._commit(
            [
                *states.record(case_state, look_at, failed=failed),
                *(archive.record(run) if run.ending else ()),
                ("DEL", self.key),
                ("ZREM", DUE, self.id),
                ("ZREM", BEATS, self.id),
                ("SREM", STARTING, self.id),
            ]
        )
        self.over = True

    def restore(self) -> None:
        """Put the run back into a Redis that has lost it, so that the case need not wait for its lease to run out."""
        run, runs = self.run, self.deps.store.runs
        case_state = self.deps.store.case_states.get(self.id)
        if case_state and case_state.checked >= run.started:
            return  # It was not lost: another task has finished it.
        at = self.clock()
        # Nobody knows when the lease was renewed, so a heartbeat is due at once.
        lease = {"agent": run.agent_id, "lease": run.lease_seconds, "renewed": at - run.lease_seconds / 3}
        fields = lease | {"fence": int(at * 1000), "beat": int(at * 1000), "admitted": 0, "touched": at}
        fields |= {"stage": run.stage, "entry": run.entry.model_dump_json(), "run": run.model_dump_json()}
        fields |= {"case": self.case.model_dump_json(), "beats": run.beats_at_read + 1}
        record = ("HSET", self.key, *(str(word) for pair in fields.items() for word in pair))
        with suppress(RunLostError):
            runs.commit(self.id, 0, [record, ("ZADD", DUE, 0, self.id), ("ZADD", BEATS, 0, self.id)])
            log.info("run_restored", case=run.entry.row.number, run=run.id)

    def _count_requests(self) -> None:
        sent = self.deps.desk.this_thread.requests
        self.run.requests += sent - self._requests
        self._requests = sent

    def _commit(self, commands: Iterable[Command]) -> None:
        self.deps.store.runs.commit(self.id, self.fence, commands)
        self._unsaved = []
