"""The evaluation report as one HTML file that loads nothing from anywhere."""

import math
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from importlib.resources import files

from console.evaluation.scores import EvalReport
from console.templating import template_environment
from shared.locales import translate

MAX_LISTED = 500


@dataclass(frozen=True)
class Plot:
    """Places coverage and precision in the chart's own units."""

    floor: float
    """The lowest precision on the axis."""
    left: int = 52
    right: int = 624
    top: int = 16
    bottom: int = 270

    def x(self, coverage: float) -> float:
        return round(self.left + coverage * (self.right - self.left), 1)

    def y(self, precision: float) -> float:
        return round(self.top + min(1, (1 - precision) / (1 - self.floor)) * (self.bottom - self.top), 1)

    @property
    def ticks(self) -> list[float]:
        step = 5 if self.floor >= 0.7 else 10
        return [percent / 100 for percent in range(100, round(self.floor * 100) - 1, -step)]


def _plot(report: EvalReport) -> Plot:
    # The first few cases swing widely, and must not flatten the rest.
    settled = [precision for coverage, precision in report.curve if coverage >= 0.1]
    lowest = min([report.target, report.routing.precision or 1, *settled])
    return Plot(floor=max(0, math.floor(lowest * 10 - 0.2) / 10))


def render(report: EvalReport, language: str) -> str:
    folder = files("console.evaluation") / "report_page"
    marks = str.maketrans(
        {",": translate(language, "language.thousands"), ".": translate(language, "language.decimal")}
    )

    def number(value: float, places: int = 0) -> str:
        return f"{value:,.{places}f}".translate(marks)

    def percent(share: float | None, places: int = 1) -> str:
        return "—" if share is None else number(100 * share, places) + translate(language, "language.percent")

    def group(id_: int | None) -> str:
        return "—" if id_ is None else report.group_names.get(id_) or f"{translate(language, 'report.group')} {id_}"

    pages = template_environment()
    pages.filters.update(number=number, percent=percent, group=group)
    return pages.from_string((folder / "page.html").read_text(encoding="utf-8")).render(
        found=report,
        translate=partial(translate, language),
        language=language,
        plot=_plot(report),
        wrong=[each for each in report.trials if each.misrouted],
        listed=report.trials[::-1][:MAX_LISTED],
        made=datetime.now().astimezone().strftime("%Y-%m-%d %H:%M"),
    )
