"""The work behind `kleefleet report` for a live fleet."""

from pathlib import Path

from console.operations.client import Fleet
from console.report.month import read_month
from console.report.monthly import MonthlyReport, catch_up, read_report
from console.report.sheet import as_file
from shared.errors import SetupError
from shared.store.report.ledger import Ledger


def is_live(fleet: Fleet) -> bool:
    """Whether the last case that the fleet worked was worked for real."""
    latest = fleet.store.archive.latest(1)
    return not latest[0].shadow if latest else Ledger(fleet.redis).began() is not None


def write_report(fleet: Fleet, typed_month: str, output: Path | None) -> tuple[MonthlyReport, Path, list[str]]:
    """The report, the file that it is in, and why its records may not be the latest."""
    month = read_month(typed_month, fleet.store.clock(), fleet.settings.timezone)
    causes = catch_up(fleet)
    report, path = read_report(fleet, month), output or Path(f"report-{month}.html")
    try:
        path.write_text(as_file(report, fleet.settings), encoding="utf-8")
    except OSError as error:
        raise SetupError(f"{path}: cannot be written: {error.strerror}; give --output another file") from None
    return report, path, causes
