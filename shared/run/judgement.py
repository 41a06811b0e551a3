"""What an engine has made of a run's case, and what that cost."""

from shared.case import FileText
from shared.run.part import Part
from shared.verdict import Briefing, Usage, Verdict


class Judgement(Part):
    engine: str = ""
    asked_at: float | None = None
    """Since when the run has waited for the verdict that it now needs."""
    round: int = 0
    """How often the case was judged again because it changed."""
    verdict: Verdict | None = None
    briefing: Briefing | None = None
    usage: Usage = Usage()
    attached: list[FileText] = []
    """The attachments that the run has dealt with, so that none is downloaded twice."""

    def ask(self, now: float) -> float:
        """Returns when the engine was first asked for this verdict."""
        if self.asked_at is None:
            self.asked_at = now
        return self.asked_at

    def note_verdict(self, engine: str, verdict: Verdict, usage: Usage) -> None:
        self.engine, self.verdict, self.usage, self.asked_at = engine, verdict, usage, None
        self.briefing = None

    def note_briefing(self, briefing: Briefing, usage: Usage) -> None:
        self.briefing, self.usage = briefing, usage

    def note_attached(self, text: FileText, cost: Usage) -> None:
        self.attached, self.usage = [*self.attached, text], self.usage + cost

    def begin_round(self) -> None:
        self.round += 1
