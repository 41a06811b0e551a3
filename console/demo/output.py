"""What the demo prints. Every figure comes from the practice desk's own records."""

from collections import Counter
from collections.abc import Callable
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from console.local.plan import FLOWER_USER
from console.local.supervisor import Supervisor
from practice.desk import PracticeDesk
from practice.drill.outcomes import ending
from practice.mail.inbox import WebInbox
from practice.records import DeskCase
from practice.requests.stories import Requests
from practice.sample import Story
from practice.site import Site
from shared.settings import variable

Stories = list[tuple[Story, DeskCase]]
Stages = dict[int, tuple[str, str]]
"""By case Id, its stage and what there is to say about it."""
STYLES = {
    "resolved": "green",
    "escalated": "cyan",
    "waiting": "yellow",
    "scheduled": "blue",
    "approval": "magenta",
    "working": "bold",
}
WRITTEN = ("summary", "diagnosis", "root_cause", "verification", "evidence", "message", "justification", "reason")


def introduce(screen: Console, supervisor: Supervisor, inbox: WebInbox | None) -> None:
    processes = supervisor.local_plan.processes
    token = supervisor.local_plan.variables.get(variable("operator.token"), f"your {variable('operator.token')}")
    password = f"your {variable('flower.password')}" if supervisor.env.get(variable("flower.password")) else "the token"
    rows = {
        "Inbox": inbox and f"{inbox.url}  every approver's mail",
        "Console": f"{processes['console'].url}  log in with the token",
        "Flower": f"{processes['flower'].url}  user {FLOWER_USER}, with {password}",
        "Token": token,
        "Metrics": " ".join(f"{processes[name].url}/metrics" for name in ("scheduler", "worker")),
        "Project": supervisor.folder,
    }
    screen.print("", *(f"  {name:<8} {text}" for name, text in rows.items() if text), "", sep="\n", markup=False)


def progress(desk: PracticeDesk, story: Story, case: DeskCase) -> tuple[str, str]:
    """A stage, and what there is to say about it."""
    stage = ending(case) or ("working" if case.lease else "queued")
    if stage == "escalated":
        written = str(case.diagnoses)
        why = "manipulation noted; " if story.ends == "noted" and case.notes and not case.diagnoses else ""
        cited = f"; cites {story.cites}" if story.cites and story.cites in written else ""
        return stage, f"{why}to {desk.groups[case.group or 1]}{cited}"
    return stage, {
        "resolved": case.solutions[-1]["summary"] if case.solutions else "",
        "waiting": "has a question for the requester",
        "approval": "its repair needs an operator",
    }.get(stage, "")


class Board:
    """A line for each case as it reaches an ending, and under them, on a terminal, the cases in hand."""

    def __init__(
        self,
        screen: Console,
        desk: PracticeDesk,
        cases: list[DeskCase],
        stages: Callable[[], Stages],
        *,
        live: bool = True,
    ) -> None:
        self.screen, self.desk, self.cases, self._stages = screen, desk, cases, stages
        self._told = {} if live else self._stages()
        self._live = Live(console=screen, auto_refresh=False, transient=True) if live and screen.is_terminal else None

    def __enter__(self) -> Self:
        if self._live:
            self._live.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.refresh()
        if self._live:
            self._live.stop()

    def refresh(self) -> None:
        stages = self._stages()
        for case in self.cases:
            stage, remark = stages[case.id]
            if stage not in ("queued", "working") and stages[case.id] != self._told.get(case.id):
                self._print(case, stage, remark)
        self._told = stages
        if self._live:
            self._live.update(self._in_hand(stages), refresh=True)

    def _print(self, case: DeskCase, stage: str, remark: str) -> None:
        subject = Text(case.subject)
        subject.truncate(34, overflow="ellipsis", pad=True)
        line = Text.assemble(f"{case.number}  ", subject, (f"  {stage:<9}  ", STYLES.get(stage, "")), (remark, "dim"))
        if self.screen.is_terminal:
            line.truncate(self.screen.width, overflow="ellipsis")
        self.screen.print(line)

    def _in_hand(self, stages: Stages) -> Panel:
        table = Table.grid(padding=(0, 2))
        for width in (11, 32, None):
            table.add_column(width=width, no_wrap=True)
        for case in [case for case in self.cases if stages[case.id][0] == "working"][:8]:
            table.add_row(case.number, Text(case.subject), Text(" > ".join(self.desk.effects(case)[-3:]), "dim"))
        counts = Counter(stage for stage, _ in stages.values())
        title = "  ".join(f"[{STYLES.get(stage, 'dim')}]{n} {stage}[/]" for stage, n in sorted(counts.items()))
        return Panel(table, title=title, title_align="left", border_style="dim")


def print_notes(screen: Console, desk: PracticeDesk, cases: list[DeskCase]) -> None:
    for case in cases:
        screen.rule(Text(f"{case.number} {case.subject}"), align="left")
        screen.print(Text(case.description, "italic"))
        for call in desk.calls("POST", case):
            for name in WRITTEN if call.effect else ():
                if call.body.get(name):
                    screen.print(Text.assemble((f"{call.op}.{name}: ", "dim"), str(call.body[name])))


def conclude(screen: Console, totals: list[str], wrong: list[str]) -> None:
    screen.print("", *totals, sep="\n")
    screen.print(Text("\n".join(["Wrong:", *wrong]), "red") if wrong else Text("Every outcome is right.", "green"))


def totals(desk: PracticeDesk, site: Site, cases: list[DeskCase], stages: Stages) -> list[str]:
    ends = Counter(stage for stage, _ in stages.values())
    routed = sum(bool(case.escalations) and case.group != 1 for case in cases)
    requests = sum(len(desk.calls(case=case)) for case in cases)
    return [
        f"{len(cases)} cases: " + ", ".join(f"{n} {end}" for end, n in ends.most_common()) + ".",
        f"{site.repairs.total()} repairs ran; the intranet's outage took {site.repairs['intranet', '']}.",
        f"{routed} hand-overs went straight to a specialist group, as learned from the closed cases.",
        f"{requests / len(cases):.1f} desk requests a case, polls aside.",
    ]


def suggest(screen: Console, queue: Stories, requests: Requests, inbox: WebInbox | None) -> None:
    if inbox:
        screen.print(f"\nYour turn: be the approver. Open the practice inbox at {inbox.url}", style="bold")
        screen.print("Open a mail, follow its link, and approve or deny. Each case's end is printed here.")
        screen.print("Approve the new account or the forgotten password, and a second mail shows the password once.")
    commands = ["status", f"case {(requests or queue)[0][1].number}"]
    commands += [f"approve {case.number}" for _, case in queue if ending(case) == "approval"]
    commands += [f"pick {case.number}" for story, case in requests if story.ends == ending(case) == "waiting"]
    screen.print("\nThe fleet is still running. Open the console, or try these in the project's folder:")
    screen.print(*(f"  kleefleet {each}" for each in commands), "Ctrl-C stops everything.", sep="\n")
