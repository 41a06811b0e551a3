"""Runs a drill in a scratch folder, and prints its table."""

import json
import shutil
import tempfile
from dataclasses import asdict
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from console.drill.drill import DrillReport, drill
from console.drill.troubles import Trouble
from console.local.supervisor import stop_on_signals


def run_drill(*, cases: int, kills: int, seed: int, awkward: bool, troubles: set[Trouble], as_json: bool) -> bool:
    """Run a drill, and return whether it passed. The logs and the ledger of one that failed are kept."""
    stop_on_signals()
    folder, report, aside = Path(tempfile.mkdtemp(prefix="kleefleet-drill-")), None, Console(stderr=True)
    try:
        with aside.status("Starting a fleet on the practice desk") as status:
            report = drill(
                folder, cases=cases, kills=kills, seed=seed, awkward=awkward, troubles=troubles, tell=status.update
            )
    finally:
        if report is None or report.passed:
            shutil.rmtree(folder, ignore_errors=True)
    if as_json:
        print(json.dumps(asdict(report) | {"passed": report.passed}, indent=2))
    else:
        _print(report)
    if not report.passed:
        aside.print(f"The logs and the desk's ledger are in {folder / 'logs'}", soft_wrap=True, markup=False)
    return report.passed


def _print(report: DrillReport) -> None:
    table = Table("", "Count", "", box=box.SIMPLE_HEAD, title=f"{report.cases} cases, seed {report.seed}")
    table.columns[1].justify = "right"
    tallies = {
        "Processes killed": report.kills,
        "Desk faults": report.faults,
        "Other troubles": report.troubles,
        "Service requests": report.requests,
        "Alerts received": report.alerts,
    }
    for name, counts in tallies.items():
        table.add_row(name, str(sum(counts.values())), ", ".join(f"{kind}: {n}" for kind, n in counts.items()))
    table.add_row("Taken over mid-run", str(report.takeovers), "by a technician", end_section=True)
    table.add_row("Resolved", str(report.endings.get("resolved", 0)))
    table.add_row("Requests carried out", str(report.carried_out), "as the directory shows")
    table.add_row("Erased", str(report.endings.get("erased", 0)), "by the restore")
    cautious = f"{report.repairable_escalated} of them repairable on a calm day" if report.repairable_escalated else ""
    table.add_row("Escalated", str(report.endings.get("escalated", 0)), cautious, end_section=True)
    for name, found in report.failures.items():
        table.add_row(name.capitalize(), str(len(found)), ", ".join(found[:6]), style="red" if found else "green")
    Console(highlight=False).print(table, f"{'Passed' if report.passed else 'FAILED'} in {report.seconds:.0f} s.")
