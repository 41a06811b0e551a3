"""The demo's service requests: the practice directory and mail around them, and what there is to say about each."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from console.packs.install import add_pack
from practice.desk import PracticeDesk
from practice.mail.server import PracticeMailServer
from practice.records import DeskCase
from practice.requests import outcomes, stories
from practice.requests.approvers import Approvers
from practice.requests.company import CompanyDirectory, serve_company
from practice.requests.stories import Requests, RequestStory
from practice.sample import DOMAIN
from shared.settings import variable


class RequestDemo:
    def __init__(self, directory: CompanyDirectory, mail: PracticeMailServer) -> None:
        self.directory, self.mail = directory, mail
        self.approvers = Approvers(mail, directory.facts)
        self.queue: Requests = []
        self._before = directory.facts()

    def write_project(self, folder: Path) -> None:
        """Add the pack and its settings to the sample project, as an operator would."""
        self.add_runbooks(folder)
        (folder / ".env").write_text(self.dot_env(), encoding="utf-8")

    def add_runbooks(self, folder: Path, *, without: str = "cuenta") -> None:
        """The sample's `cuenta` and the pack's `unlock-account` have the same symptoms, so one is left out."""
        add_pack("directory", folder)
        (folder / "runbooks" / f"{without}.toml").unlink()

    def dot_env(self) -> str:
        mail = {variable("mail.url"): self.mail.url, variable("mail.sender"): f"Mesa de ayuda <mesa{DOMAIN}>"}
        return "".join(f"{name}='{value}'\n" for name, value in (self.directory.server.environment() | mail).items())

    def file(self, desk: PracticeDesk) -> None:
        with desk.lock:
            self.queue = [(story, stories.file_request(story, desk)) for story in stories.stories()]

    def awaits_a_click(self, case: DeskCase) -> bool:
        return outcomes.ending(case) is not None and bool(self.mail.about(case.number))

    def is_settled(self, *, once: bool) -> bool:
        return all(
            outcomes.is_over(story, case, self.approvers) or (not once and self.awaits_a_click(case))
            for story, case in self.queue
        )

    def mistakes(self, *, once: bool) -> list[str]:
        """Unless the demo plays the approvers, only the requests that need none are judged."""
        judged = [(story, case) for story, case in self.queue if once or not story.asks]
        wrong = [
            f"{case.number} ({case.subject}): {mistake}"
            for story, case in judged
            for mistake in outcomes.mistakes(story, case, self.approvers, self.directory.opens)
        ]
        if once:
            wrong += outcomes.wrong_facts(judged, self._before, self.directory.facts())
        return wrong + [f"{change}: written more than once" for change in self.directory.repeated_writes()]

    def progress(self, story: RequestStory, case: DeskCase) -> tuple[str, str]:
        """A stage, and what there is to say about it."""
        stage = outcomes.ending(case) or ("working" if case.lease else "queued")
        mailed = sorted({letter.to for letter in self.mail.about(case.number)})
        match stage:
            case "approval" if mailed:
                return stage, f"mail to {', '.join(mailed)}"
            case "approval":
                return "working", ""  # Its mail is on the way.
            case "resolved":
                return stage, self._changes(story)
            case "scheduled":
                return stage, f"approved, and waits for {stories.later_day()}"
            case "waiting":
                return stage, "a name is unclear, so nobody is asked yet"
            case "escalated":
                return stage, str(case.escalations[-1].get("reason", "")).rpartition("] ")[2]
        return stage, ""

    def _changes(self, story: RequestStory) -> str:
        """What the directory itself now shows of a request."""
        facts = self.directory.facts()
        changes = [*sorted(story.gains & facts), *(f"no longer {fact}" for fact in sorted(story.loses - facts))]
        return "; ".join(changes)

    def totals(self) -> str:
        mails, changed = len(self.mail.letters), len(self._before ^ self.directory.facts())
        return f"{len(self.queue)} requests: {mails} mails sent. Facts changed in the directory: {changed}."


@contextmanager
def serve_requests(directory_port: int = 0, mail_port: int = 0, password: str = "") -> Iterator[RequestDemo]:
    with serve_company(directory_port, password) as directory, PracticeMailServer(mail_port) as mail:
        yield RequestDemo(directory, mail)
