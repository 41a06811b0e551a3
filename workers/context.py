"""What a stage works with: its run, the case as last read, and the process's dependencies."""

import structlog

from shared.case import Case, Ending, Mark, Row
from shared.markers import marks
from shared.ownership import owner_of
from shared.run.card import card_after
from shared.run.conclusion import RunConclusion
from shared.run.record import CaseState, Event, Run
from shared.run.transitions import Trigger
from shared.run.view import Read
from shared.run.writes import Write
from shared.store.cases import archive, cards, states
from shared.store.cases.runs import HeldRun
from shared.store.desk import reads
from workers import bookkeeping
from workers.decisions.situation import CLOCK_SLACK_SECONDS
from workers.dependencies import Dependencies

log = structlog.get_logger()
FRESH_SECONDS = 10


class RunContext:
    """It lasts for one task. Every save goes through the fence, so a task that has lost the run stops there."""

    def __init__(self, deps: Dependencies, held: HeldRun) -> None:
        self.deps = deps
        self.held = held
        self.clock = deps.store.clock
        self.id = held.case_id
        self.run = held.run or Run(
            # Derived, so that a Redis that lost its last second yields the same request_ids again.
            id=f"{self.id}-{held.admitted:x}",
            entry=held.entry,
            agent_id=deps.agent_id,
            started=self.clock(),
            shadow=deps.settings.shadow,
        )
        self.seen = held.case
        self.over = False
        self._requests = deps.desk.this_thread.requests

    @property
    def case(self) -> Case:
        """As last read. A case that could never be read has only what the poll showed."""
        return self.seen or Case(**dict(self.run.entry.row))

    @property
    def conclusion(self) -> RunConclusion:
        """For the stages that carry out a plan, which the table reaches only once there is one."""
        if self.run.conclusion is None:
            raise LookupError(f"the run has no ending in `{self.run.stage}`")
        return self.run.conclusion

    @property
    def language(self) -> str:
        return self.deps.settings.language

    @property
    def order(self) -> float:
        """Its place among the requests that wait: finishing the oldest run first keeps every read fresh."""
        return self.run.started - 1e6 * self.run.entry.row.priority

    @property
    def request_seconds(self) -> float:
        """What one request costs of the budget. Under a tiny limit, "a moment ago" has to allow for that."""
        return 60 / (self.deps.desk.bucket.per_minute or 60)

    @property
    def fresh_seconds(self) -> float:
        return max(FRESH_SECONDS, 4 * self.request_seconds)

    @property
    def is_stale(self) -> bool:
        """Too long since the last read for a write that carries no version."""
        return self.seen is not None and self.run.view.age(self.clock()) > self.fresh_seconds

    @property
    def is_assigned_away(self) -> bool:
        return owner_of(self.case, self.deps.store.desk_traits.identity()) == "person"

    def new_mark(self, ending: Ending) -> Mark:
        """Later than every mark on the case, even if the fleet's clock has gone back since."""
        now = self.clock()
        later = [each.at + 0.002 for each in marks(self.case) if each.at < now + CLOCK_SLACK_SECONDS]
        return Mark(ending, max([now, *later]))

    def note(self, what: str, detail: str = "") -> None:
        if self.run.note_event(Event(at=self.clock(), what=what, detail=detail)):
            log.debug(what, detail=detail)

    def record_read(self, case: Case, read: Read) -> None:
        self.seen = case
        facts = {name: getattr(case, name) for name in Row.model_fields}
        self.run.note_row(Row(**facts | {"subject": case.subject[:200]}))
        self.run.view.note_read(read, case.version)
        self.held.keep_case(case)
        self.held.defer(reads.read_well())

    def move(self, trigger: Trigger) -> None:
        self.run.move(trigger, self.clock())
        self.held.make_room()

    def conclude(
        self, trigger: Trigger, ending: Ending, reason: str, plan: list[Write], group: int | None = None
    ) -> None:
        """Settle on an ending, and go to the stage that carries out its plan."""
        self.move(trigger)
        self.run.conclude(ending, reason, plan, group)
        self.note("planned", ending)

    def save(self) -> None:
        self._count_requests()
        self.held.save(self.run)

    def enqueue_next(self, wait: float) -> None:
        self._count_requests()
        self.held.hand_on(self.run, wait)

    def finish(self, trigger: Trigger, remembered: CaseState, look_at: float | None, *, failed: bool = False) -> None:
        """End the run, and in the same step store how it left the case."""
        self.move(trigger)
        self._count_requests()
        self.held.defer(*bookkeeping.record_run(self.deps.store.redis, self.run, self.case, self.clock()))
        self.held.defer(*states.record(remembered, look_at, failed=failed))
        if self.run.ending:
            self.held.defer(*archive.record(self.run))
        earlier = cards.Cards(self.deps.store.redis).get(self.id)
        if card := card_after(earlier, self.run, self.seen, remembered):
            self.held.defer(*cards.record(card, self.clock()))
        self.held.finish()
        self.over = True

    def _count_requests(self) -> None:
        sent = self.deps.desk.this_thread.requests
        self.run.count_requests(sent - self._requests)
        self._requests = sent
