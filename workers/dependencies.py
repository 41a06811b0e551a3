"""What a worker process works with. One instance serves all of its threads."""

import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from judgement.attachments.screenshots import ScreenshotReader
from judgement.judge import Judge
from learning.retrieval import Retriever
from shared.case import Case
from shared.desk.client import Desk
from shared.gateway.client import Gateway
from shared.markers import new_agent_id
from shared.project.gateway_use import has_gateway
from shared.project.runbook import Runbook, editions
from shared.run.record import Run
from shared.settings import Settings, missing
from shared.store import Store
from shared.store.cases.cleared_fixes import ClearedFixes
from workers.gateway_client import RepairGateway
from workers.gateway_watch import GatewayWatch


class InterruptedRun(NamedTuple):
    fence: int
    run: Run
    case: Case


@dataclass
class Dependencies:
    settings: Settings
    store: Store
    desk: Desk
    judge: Judge
    runbooks: dict[str, Runbook]
    gateway: RepairGateway | None
    judge_of: Callable[[dict[str, Runbook]], Judge] | None = None
    """Makes a judge for edited runbooks."""
    agent_id: str = field(default_factory=new_agent_id)
    held: dict[int, tuple[int, float]] = field(default_factory=dict)
    """The runs that this process's threads own now: each case's fence, and when its task began."""
    interrupted: deque[InterruptedRun] = field(default_factory=lambda: deque(maxlen=2_048))
    """Runs whose task lost Redis. If it comes back empty, these are all that is left of them."""
    quarantine: threading.Lock = field(default_factory=threading.Lock)
    """Held by the thread that works a case which may be killing workers."""

    @cached_property
    def cleared_fixes(self) -> ClearedFixes:
        return ClearedFixes(self.store.redis)

    @cached_property
    def screenshots(self) -> ScreenshotReader | None:
        """None unless the operator has opted in."""
        if not self.settings.attachments.screenshots:
            return None
        return ScreenshotReader(self.settings.model, self.store.redis, self.store.alerts)

    def __post_init__(self) -> None:
        self._watch = GatewayWatch(self.gateway, self.store.alerts) if self.gateway else None

    def adopt(self, runbooks: dict[str, Runbook]) -> None:
        assert self.judge_of
        judge = self.judge_of(runbooks)
        self.runbooks, self.judge = runbooks, judge

    def is_edited_at_gateway(self, runbook: str) -> bool:
        """Whether the gateway has another edition of it than this worker, as it has for a moment after an edit."""
        theirs = self._watch.edition(runbook) if self._watch else None
        return theirs is not None and theirs != editions(self.runbooks).get(runbook)

    def check_gateway(self) -> None:
        """A case is not claimed only to meet the pause that the gateway keeps."""
        if self._watch:
            self._watch.check_not_paused()

    def gateway_obstacle(self, runbook: str) -> str | None:
        """Why the gateway cannot run this runbook now."""
        return self._watch.obstacle(runbook) if self._watch else None

    def is_held_up(self, runbook: str) -> bool:
        """Whether the gateway says that what this runbook works on, such as the directory, is down."""
        return self._watch is not None and self._watch.is_held_up(runbook)

    def awaited_runbook(self, case: Case) -> str | None:
        """The runbook that the case is likely to need, if the gateway cannot run it now."""
        if not self._watch or not any(map(self._watch.is_lacking, self.runbooks)):
            return None
        best = next(iter(self.judge.explain(case)), None)
        if best is None or not best.selected or best.missing:
            return None
        return best.runbook if self._watch.is_lacking(best.runbook) else None


def build_dependencies(settings: Settings, store: Store, runbooks: dict[str, Runbook]) -> Dependencies:
    if runbooks and not settings.gateway.token:
        raise missing("gateway.token", "runbooks are run by the gateway")
    gateway = Gateway(settings) if settings.gateway.token and has_gateway(settings) else None
    desk = Desk(settings, store.redis, store.alerts)
    retriever = Retriever(settings, store.redis)

    def judge_of(runbooks: dict[str, Runbook]) -> Judge:
        return Judge(settings, store.redis, runbooks, gateway, store.alerts, retriever)

    # Without runbooks the fleet never waits for a gateway, though a model may still use its read-only tools.
    return Dependencies(settings, store, desk, judge_of(runbooks), runbooks, gateway if runbooks else None, judge_of)
