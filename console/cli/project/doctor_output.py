"""The doctor's report as text."""

import json
from collections import Counter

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
        _show_proposal(report.proposal)
    _show_conclusion(report)


def _show_proposal(proposal: dict[str, FieldLine]) -> None:
    say()
    say("For the end of kleefleet.toml, in place of any such table. Confirm each guess before going live.", bold=True)
    say()
    for line in toml_of(proposal).splitlines():
        say(line)


def _show_conclusion(report: DoctorReport) -> None:
    grades = Counter(check.grade for check in report.checks)
    say()
    if grades["fail"]:
        say(f"{plural(grades['fail'], 'problem')} would stop the fleet.", "red", bold=True)
    else:
        caveat = f", with {plural(grades['warn'], 'warning')}" if grades["warn"] else ""
        say(f"The fleet can run{caveat}.", "green", bold=True)


def _show_keys(report: DoctorReport) -> None:
    for operation, keys in report.keys.items():
        say()
        say(f"Keys in the answer to `{operation}`", bold=True)
        width = max(map(len, keys), default=0)
        for path, kind in keys.items():
            say(f"  {path:<{width}}  {kind}")
