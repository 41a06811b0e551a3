"""`kleefleet demo`: a whole fleet on the practice desk, in a folder of its own."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager, suppress
from pathlib import Path

from rich.console import Console

from console.demo import output
from console.demo.requests import RequestDemo, serve_requests
from console.local.plan import plan
from console.local.supervisor import Supervisor, lock_state_dir, stop_on_signals, write_variables
from practice import sample
from practice.desk import PracticeDesk
from practice.drill import outcomes
from practice.mail.inbox import WebInbox
from practice.records import DeskCase
from practice.server import serve
from practice.site import Site
from shared.errors import FleetError, SetupError
from shared.runtime.subprocesses import KLEEFLEET, MODEL_PREFIXES
from shared.settings import PREFIX, load_settings, variable

# Everything else that the user has set is about their real desk.
KEPT = tuple(map(variable, ("console.", "flower.", "gateway.listen", "metrics.listen", "operator.token", "log.")))
NOT_KEPT = tuple(map(variable, ("console.url", "console.links_only")))
STALL_SECONDS = 45


def demo(*, once: bool, model: bool, notes: bool, incidents: bool, folder: Path | None) -> bool:
    """Run the demo, and return whether every outcome was right. With `incidents` it has no service requests."""
    stop_on_signals()
    screen = Console(highlight=False, soft_wrap=True)
    _forget_the_real_desk(keep_model=model)
    with ExitStack() as stack:
        cleanup_paths = stack.enter_context(_run_env_here())
        home = sample.empty_folder(folder) if folder else Path(tempfile.mkdtemp(prefix="kleefleet-demo-"))
        if folder is None:
            stack.callback(shutil.rmtree, home, ignore_errors=True)
        stack.enter_context(chdir(home))
        desk = stack.enter_context(serve())
        site = stack.enter_context(Site(home / "site"))
        sample.write_project(home, site.url)
        requests = None if incidents else stack.enter_context(serve_requests())
        if requests:
            requests.write_project(home)
        desk_variables = {variable("desk.url"): desk.url, variable("desk.token"): desk.habits.token}
        os.environ.update(desk_variables)
        settings = load_settings()
        lock = stack.enter_context(lock_state_dir(settings.state_dir))
        local_plan = plan(settings, practice=True)
        local_plan.variables |= desk_variables
        supervisor = Supervisor(
            local_plan, settings.state_dir, lock, cleanup_paths=[*cleanup_paths, *([] if folder else [home])]
        )
        stack.callback(supervisor.stop, 4)
        for path in cleanup_paths:
            write_variables(path, local_plan.variables)
        inbox = stack.enter_context(WebInbox(requests.mail, local_plan.processes["console"].url)) if requests else None
        session = Demo(supervisor, desk, site, requests, screen, once=once, offline=not model)
        try:
            session.open(inbox)
            return session.watch(inbox, notes=notes)
        except KeyboardInterrupt:
            screen.print("Stopping...")
            return not once


def _forget_the_real_desk(*, keep_model: bool) -> None:
    model = (*MODEL_PREFIXES, variable("model."), variable("network."))
    if keep_model and not any(value for name, value in os.environ.items() if name.startswith(model)):
        raise SetupError("--model needs a key, such as ANTHROPIC_API_KEY, in the environment")
    kept = (*KEPT, *model) if keep_model else KEPT
    for name in list(os.environ):
        is_kept = name.startswith(kept) and name not in NOT_KEPT
        if name.upper().startswith((PREFIX, *MODEL_PREFIXES)) and not is_kept:
            del os.environ[name]
    os.environ["no_proxy"] = ",".join(
        filter(None, ["127.0.0.1", os.environ.get("no_proxy") or os.environ.get("NO_PROXY")])
    )


@contextmanager
def _run_env_here() -> Iterator[list[Path]]:
    """A run.env in the current folder, so that `kleefleet status` works there. Never in a real project."""
    state = Path(".kleefleet").absolute()
    try:
        usable = not any(Path(name).exists() for name in ("kleefleet.toml", ".env")) and not any(state.glob("*"))
        if usable:
            state.mkdir(mode=0o700, exist_ok=True)
    except OSError:
        usable = False
    try:
        yield [state / "run.env"] if usable else []
    finally:
        if usable:
            (state / "run.env").unlink(missing_ok=True)
            with suppress(OSError):
                state.rmdir()


class Demo:
    """Plays the people around the desk, and reports what the desk sees."""

    def __init__(
        self,
        supervisor: Supervisor,
        desk: PracticeDesk,
        site: Site,
        requests: RequestDemo | None,
        screen: Console,
        *,
        once: bool,
        offline: bool,
    ) -> None:
        self.supervisor, self.desk, self.site, self.screen = supervisor, desk, site, screen
        self.requests, self.once, self.offline = requests, once, offline
        self.queue: list[tuple[sample.Story, DeskCase]] = []
        self._played: set[int] = set()

    def open(self, inbox: WebInbox | None) -> None:
        closed = sample.file_history(self.desk)
        self.screen.print(f"Starting a fleet on the practice desk, and learning from its {closed} closed cases...")
        self.supervisor.launch()
        self.supervisor.start("learn", (*KLEEFLEET, "learn"), self.supervisor.env)
        self.supervisor.await_up()
        self._finish("learn")
        output.introduce(self.screen, self.supervisor, inbox)
        if not self.once:
            self.desk.habits.latency_seconds = 0.4  # Slow enough to watch.
        if self.requests:
            self.requests.file(self.desk)
        self.queue = sample.file_queue(self.desk, self.site, beside_requests=self.requests is not None)

    @property
    def cases(self) -> list[DeskCase]:
        return [
            *(case for _, case in (self.requests.queue if self.requests else [])),
            *(case for _, case in self.queue),
        ]

    def stages(self) -> output.Stages:
        with self.desk.lock:
            stages = {case.id: output.progress(self.desk, story, case) for story, case in self.queue}
            if self.requests:
                stages |= {case.id: self.requests.progress(story, case) for story, case in self.requests.queue}
            return stages

    def watch(self, inbox: WebInbox | None, *, notes: bool) -> bool:
        with output.Board(self.screen, self.desk, self.cases, self.stages) as board:
            while not self._settled():
                self._step(board)
        self.desk.habits.latency_seconds = 0
        if notes:
            output.print_notes(self.screen, self.desk, self.cases)
        wrong = self._mistakes()
        totals = output.totals(self.desk, self.site, self.cases, self.stages())
        output.conclude(self.screen, [*totals, *([self.requests.totals()] if self.requests else [])], wrong)
        if not self.once:
            output.suggest(self.screen, self.queue, self.requests.queue if self.requests else [], inbox)
            with output.Board(self.screen, self.desk, self.cases, self.stages, live=False) as board:
                while True:
                    self._step(board)
        return not wrong

    def _step(self, board: output.Board) -> None:
        for line in self.supervisor.restart_dead():
            self.screen.print(line, style="yellow")
        board.refresh()
        for story, case in self.queue:
            if case.id in self._played:
                continue
            if story.answer and outcomes.ending(case) == "waiting":
                self._played.add(case.id)
                self.desk.reply(case, story.answer)
            elif story.approve and self.once and outcomes.ending(case) == "approval":
                self._played.add(case.id)
                self._approve(case)
        if self.requests and self.once:
            self.requests.approvers.read_mail(self.requests.queue)
        time.sleep(0.1)

    def _approve(self, case: DeskCase) -> None:
        if self.site.repairs["carpeta", ""]:
            raise FleetError("the repair that needs approval ran without it")
        self.supervisor.start("approve", (*KLEEFLEET, "approve", case.number), self.supervisor.env)
        self._finish("approve")

    def _finish(self, name: str) -> None:
        if self.supervisor.named[name].process.wait() != 0:
            raise FleetError(f"`kleefleet {name}` failed:\n{self.supervisor.last_words(name)}")

    def _awaits_the_user(self, story: sample.Story, case: DeskCase) -> bool:
        return story.approve and not self.once and outcomes.ending(case) is not None

    def _settled(self) -> bool:
        def is_over(story: sample.Story, case: DeskCase) -> bool:
            final = ("resolved", "escalated", outcomes.expected(story))
            return outcomes.ending(case) in final or self._awaits_the_user(story, case)

        with self.desk.lock:
            idle = time.time() - max(case.updated for case in self.cases)
            if idle > STALL_SECONDS * (1 if self.offline else 4):
                return True
            requests_are_over = self.requests is None or self.requests.is_settled(once=self.once)
            return requests_are_over and all(is_over(*each) for each in self.queue)

    def _mistakes(self) -> list[str]:
        wrong = [f"{target}: repaired more than once" for target in outcomes.repeated_repairs(self.site)]
        for story, case in self.queue:
            if not self._awaits_the_user(story, case):
                found = outcomes.mistakes(story, case, self.site, offline=self.offline)
                if outcomes.faults_left(story, case, self.site):
                    found.append("its fault is still there")
                wrong += [f"{case.number} ({case.subject}): {mistake}" for mistake in found]
        if not any(case.escalations and case.group != 1 for _, case in self.queue):
            wrong.append("no case was routed to another group")
        return wrong + (self.requests.mistakes(once=self.once) if self.requests else [])
