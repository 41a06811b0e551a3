"""The report for people: one printable HTML file that loads nothing, and a few lines for a terminal."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files

from console.report.figures import RunbookLine
from console.report.monthly import MonthlyReport
from console.templating import template_environment
from console.words import ENGLISH, LANGUAGES, Words
from shared.locales.consent import best_language
from shared.settings import Settings
from shared.store.keys import DAY, HOUR
from shared.store.report.ledger import HISTORY_DAYS

NOTHING = "—"
MOST_RUNBOOKS = 8
"""More would not fit on one sheet. The rest share a line, and the JSON has each."""


@dataclass(frozen=True)
class Sheet:
    """A report in one language. A figure that is not known shows as a dash, and never as zero."""

    report: MonthlyReport
    say: Words

    def month_name(self, month: str) -> str:
        year, number = month.split("-")
        return self.say("report.month_of", month=self.say("report.months").split()[int(number) - 1], year=year)

    def number(self, value: float | None, decimals: int = 0) -> str:
        return NOTHING if value is None else self.say.number(value, decimals)

    def percent(self, share: float | None) -> str:
        return NOTHING if share is None else self.say.percent(share, 1)

    def span(self, seconds: float | None) -> str:
        """Hours and days have a decimal, or a month's progress would be rounded away."""
        if seconds is None:
            return NOTHING
        for unit, size in (("d", DAY), ("h", HOUR)):
            if seconds >= 2 * size:
                return f"{self.say.number(seconds / size, 1)} {unit}"
        return self.say.span(seconds)

    def date(self, at: float | None) -> str:
        return NOTHING if at is None else self.say.day(self.say.local(at).date().isoformat())

    def caveats(self) -> list[str]:
        began = self.date(self.report.began)
        return [self.say(f"report.caveat.{each}", began=began) for each in self.report.caveats]

    def history(self) -> str:
        return self.say("report.times.before_the_fleet", days=HISTORY_DAYS)

    def runbooks(self) -> list[RunbookLine]:
        lines = self.report.runbooks
        if len(lines) <= MOST_RUNBOOKS:
            return list(lines)
        shown, rest = lines[: MOST_RUNBOOKS - 1], lines[MOST_RUNBOOKS - 1 :]

        def total(figure: str) -> float | None:
            known = [value for each in rest if (value := getattr(each, figure)) is not None]
            return sum(known) if known else None

        summed = ("alone", "assisted", "reopened", "share", "handed_over", "hours_saved")
        others = {"name": "", "title": self.say("report.runbooks.others", count=len(rest)), "minutes": None}
        return [*shown, RunbookLine.model_validate(others | {figure: total(figure) for figure in summed})]


def as_file(report: MonthlyReport, settings: Settings) -> str:
    """In the desk's language."""
    say = Words(best_language(settings.language, among=LANGUAGES), settings.timezone)
    templates = template_environment("console.web")
    style = (files("console.web") / "static" / "report.css").read_text("utf-8")
    return templates.get_template("report/file.html").render(sheet=Sheet(report, say), t=say, style=style)


def as_lines(report: MonthlyReport, settings: Settings) -> Iterator[str]:
    sheet = Sheet(report, Words(ENGLISH.language, settings.timezone))
    if "no_records" in report.caveats:
        yield f"{sheet.month_name(report.month)}: {' '.join(sheet.caveats())}"
        return
    yield (
        f"{sheet.month_name(report.month)}: the fleet closed {report.resolved.alone:,} of {sheet.number(report.closed)}"
        f" cases ({sheet.percent(report.share)}) with no technician and no reopening."
    )
    yield f"Hours saved: {sheet.number(report.hours_saved, 1)}. Model cost: USD {report.cost.usd:,.2f}."
    yield from sheet.caveats()
