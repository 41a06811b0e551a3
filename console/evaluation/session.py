"""What `learn`, `replay` and `report` have in common: the project, its Redis, and reading the desk's history."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rich import progress
from rich.console import Console

from learning.backup import Backup
from learning.history.harvest import Reader
from learning.history.progress import History
from shared.case import State
from shared.desk.client import Desk
from shared.errors import SetupError, UnavailableError
from shared.runtime.alerts import Alerts
from shared.runtime.telemetry import configure_logs
from shared.settings import LogSettings, Settings
from shared.store import connection, tenancy
from shared.store.connection import Redis, StoreError
from shared.store.fleet import learned
from shared.store.fleet.halts import Halts

PATIENCE_SECONDS = 60
"""How long a desk may be down before the command stops. A busy desk is waited for without limit."""


@contextmanager
def progress_bars() -> Iterator[progress.Progress]:
    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn())
    shown = sys.stderr.isatty()
    with progress.Progress("{task.description}", *columns, console=Console(stderr=True), disable=not shown) as bars:
        yield bars


def open_redis(settings: Settings) -> Redis:
    """The project's Redis, unless it is another desk's. With none set, one in memory.

    With no fleet running there is no limit to share, and the copy under `state_dir` is all the storage needed.
    """
    if not settings.redis.url:
        return connection.in_memory()
    redis = connection.connect(settings)
    tenancy.check(settings, redis)
    return redis


class EvalSession:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings.model_copy(update={"shadow": True})  # The desk client then refuses every POST.
        # Standard output is for the result alone.
        configure_logs(settings.model_copy(update={"log": LogSettings(level="warning")}), "cli")
        self.redis = open_redis(settings)
        self.alerts = Alerts(settings)
        self.desk = Desk(self.settings, self.redis, self.alerts)
        self.history = History(self.redis, settings.learning.max_cases)
        self.backup = Backup(settings, self.redis, self.history)

    def read_history(self, bars: progress.Progress) -> Reader:
        """Reads the desk's closed cases into the history. Whatever stops it, what was read is kept."""
        tasks: dict[State, progress.TaskID] = {}

        def show(state: State, done: int, total: int | None) -> None:
            if state not in tasks:
                tasks[state] = bars.add_task(f"Reading {state} cases")
            bars.update(tasks[state], completed=done, total=total)
            learned.postpone_refresh(self.redis, 120)  # Or a scheduler would read the same cases.

        self.backup.restore()
        reader = Reader(self.settings, self.redis, self.desk, self.history, progress=show)
        try:
            self._read_through_outages(reader)
        except BaseException:
            if reader.read_ids:
                with suppress(StoreError):
                    self.backup.save()
            raise
        for task in bars.tasks:  # A walk that catches up with an earlier one ends before the last page.
            bars.update(task.id, completed=task.total or task.completed, total=task.total or task.completed)
        return reader

    def _read_through_outages(self, reader: Reader) -> None:
        answered, told = time.monotonic(), ""
        while True:
            try:
                return reader.read()
            except UnavailableError as error:
                halts = Halts(self.redis).current()
                if "unauthorized" in halts:
                    raise SetupError(halts["unauthorized"]) from None
                if not halts.keys() & {"disabled", "unreachable"}:
                    answered = time.monotonic()
                elif not reader.read_ids or time.monotonic() - answered > PATIENCE_SECONDS:
                    raise UnavailableError(f"{error}\nWhat was read is kept: run this again to go on.") from None
                if str(error) != told:
                    told = str(error)
                    print(f"Waiting: {told}", file=sys.stderr)
                time.sleep(min(max(error.wait, 0.2), 5))
