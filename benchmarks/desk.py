"""Scores `kleefleet runbook test` on a folder of runbooks and labelled tickets, with the directory pack added.

Run as `python -m benchmarks.desk [FOLDER]`. tests/eval/desk/README.md describes the format. It prints totals alone, so
that a set can be scored without being tuned on.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from shared.project.runbook import load_runbooks
from shared.text.normalize import folded_words

Json = dict[str, Any]
REQUESTER = "requester@example.org"
NEEDED_BY_REQUESTS = {
    "create-account": {"given_name", "surname"},
    "grant-access": {"person", "groups"},
    "remove-access": {"person", "groups"},
    "disable-account": {"person"},
    "unlock-account": {"person"},
    "reset-password": {"person"},
}
REPORT_COLUMNS = ("reach their runbook", "need no technician", "of which asked needlessly", "run with a wrong value")
NEAR_MISS_COLUMNS = ("acted on alone", "part done, rest handed over", "asked about", "offered")


class Scored(NamedTuple):
    kind: str
    groups: tuple[str, ...]
    """The rows of the table that it counts in."""
    columns: tuple[str, ...]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=Path(__file__).parents[1] / "tests/eval/desk")
    folder = parser.parse_args().folder
    if not (folder / "tickets.jsonl").is_file():
        parser.error(f"{folder} has no tickets.jsonl")
    tickets = read_tickets(folder)
    print(table(folder, tickets, verdicts(folder, tickets)))


def read_tickets(folder: Path) -> list[Json]:
    return [json.loads(line) for line in (folder / "tickets.jsonl").read_bytes().splitlines() if line.strip()]


def verdicts(folder: Path, tickets: Sequence[Json]) -> list[Json]:
    """What the installed command says of each ticket. It is not shown the labels."""
    with tempfile.TemporaryDirectory() as project:
        if (folder / "runbooks").is_dir():
            shutil.copytree(folder / "runbooks", Path(project, "runbooks"))
        lines = (json.dumps({"subject": each["subject"], "body": each["body"]}) for each in tickets)
        Path(project, "cases.jsonl").write_text("\n".join(lines))
        _kleefleet(project, "pack", "add", "directory")
        printed = _kleefleet(project, "runbook", "test", "--file", "cases.jsonl", "--requester", REQUESTER, "--json")
    return list(json.loads(printed))


def _kleefleet(project: str, *arguments: str) -> bytes:
    command = [str(Path(sys.executable).with_name("kleefleet")), *arguments]
    return subprocess.run(command, cwd=project, stdout=subprocess.PIPE, check=True).stdout


def table(folder: Path, tickets: Sequence[Json], results: Sequence[Json]) -> str:
    repairs = load_runbooks(folder / "runbooks")
    needed = NEEDED_BY_REQUESTS | {
        name: {key for key, param in each.params.items() if not param.bind} for name, each in repairs.items()
    }
    scored = [_scored(ticket, result, needed) for ticket, result in zip(tickets, results, strict=True)]
    reports = _rows("Reports", REPORT_COLUMNS, [each for each in scored if each.kind == "report"])
    near_misses = _rows("Near misses", NEAR_MISS_COLUMNS, [each for each in scored if each.kind != "report"])
    return "\n".join([*reports, "", *near_misses])


def _scored(ticket: Json, result: Json, needed: dict[str, set[str]]) -> Scored:
    runbook = ticket["runbook"] or ticket["resembles"]
    groups = ("all", "requests" if runbook in NEEDED_BY_REQUESTS else "repairs", ticket["language"])
    action = result["action"]
    if ticket["kind"] == "report":
        reached = result["runbook"] == runbook and action != "none"
        given = {name: value for name, value in ticket["params"].items() if name in needed[runbook]}
        is_complete = given.keys() == needed[runbook]
        is_wrong = action == "act" and not (reached and is_complete and _agree(given, result["params"]))
        alone = reached and action in ("act", "ask") and not result["asks_more"] and not is_wrong
        marks = (reached, alone, alone and action == "ask" and is_complete, is_wrong)
        return Scored("report", groups, tuple(name for name, is_so in zip(REPORT_COLUMNS, marks, strict=True) if is_so))
    acted = action == "act"
    marks = (acted and not result["asks_more"], acted and result["asks_more"], action == "ask", action == "offer")
    return Scored(
        "near_miss", groups, tuple(name for name, is_so in zip(NEAR_MISS_COLUMNS, marks, strict=True) if is_so)
    )


def _agree(labelled: Json, found: Json) -> bool:
    """Values are labelled as written, so "imp 0042" is IMP-0042, and "Compras" is "la carpeta de Compras"."""
    for name, value in labelled.items():
        wanted, got = _squeezed(value), _squeezed(found.get(name, REQUESTER))
        if len(wanted) != len(got) or not all(any(one in other or other in one for other in got) for one in wanted):
            return False
    return True


def _squeezed(value: str | list[str]) -> list[str]:
    return ["".join(folded_words(str(each))) for each in (value if isinstance(value, list) else [value])]


def _rows(title: str, columns: Sequence[str], scored: Sequence[Scored]) -> Iterator[str]:
    totals = Counter(group for each in scored for group in each.groups)
    counts = Counter((group, column) for each in scored for group in each.groups for column in each.columns)
    yield "  ".join([f"{title:<16}", *columns])
    for group in sorted(totals, key=lambda name: (len(name) == 2, name)):  # The languages go last.
        cells = (
            f"{counts[group, each]} ({counts[group, each] / totals[group]:.1%})".rjust(len(each)) for each in columns
        )
        yield "  ".join([f"{group:<10}{totals[group]:>6}", *cells])


if __name__ == "__main__":
    main()
