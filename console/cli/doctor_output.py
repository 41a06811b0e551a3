"""The doctor's report as text."""

import json

from console.cli.output import entry, say
from console.doctor.report import DoctorReport, FieldLine
from console.operations.format import plural

COLOURS = {"ok": "green", "note": "blue", "warn": "yellow", "fail": "red"}
WIDTH = 16


def toml_of(proposal: dict[str, FieldLine]) -> str:
    lines = [
        f"{fact} = {json.dumps(line.expression, ensure_ascii=False)}{'  # a guess' if line.guess else ''}"
        for fact, line in proposal.items()
    ]
    return "\n".join(["[desk.fields]", *lines]) if lines else ""


def show(report: DoctorReport, *, keys: bool) -> None:
    for check in report.checks:
        grade = check.grade.upper() if check.grade == "fail" else check.grade
        entry(f"{grade:<5} {check.topic}", check.found, COLOURS[check.grade], width=WIDTH)
        if check.remedy:
            entry("", f"-> {check.remedy}", width=WIDTH)
    if keys or any(check.topic == "shapes" and check.grade != "ok" for check in report.checks):
        _show_keys(report)
    if report.proposal:
        say()
        say(
            "For the end of kleefleet.toml, in place of any such table. Confirm each guess before going live.",
            bold=True,
        )
        say()
        for line in toml_of(report.proposal).splitlines():
            say(line)
    say()
    failures, warnings = (sum(check.grade == grade for check in report.checks) for grade in ("fail", "warn"))
    if failures:
        say(f"{plural(failures, 'problem')} would stop the fleet.", "red", bold=True)
    else:
        caveat = f", with {plural(warnings, 'warning')}" if warnings else ""
        say(f"The fleet can run{caveat}.", "green", bold=True)


def _show_keys(report: DoctorReport) -> None:
    for operation, keys in report.keys.items():
        say()
        say(f"Keys in the answer to `{operation}`", bold=True)
        width = max(map(len, keys), default=0)
        for path, kind in keys.items():
            say(f"  {path:<{width}}  {kind}")
