"""Learning from closed cases, and scoring the fleet on them."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from console.cli.operating.cases import acting_operator
from console.cli.output import Json, entry, print_json, running_fleet, say
from shared.errors import SetupError

if TYPE_CHECKING:
    from shared.project.runbook import Runbook

app = typer.Typer()
runbook_app = typer.Typer(help="Try the project's runbooks.", no_args_is_help=True)
app.add_typer(runbook_app, name="runbook")

Output = Annotated[Path, typer.Option("--output", "-o", help="Where to write the HTML report.")]


@app.command()
def learn(
    from_scratch: Annotated[bool, typer.Option("--from-scratch", help="Read every closed case again.")] = False,
    as_json: Json = False,
) -> None:
    """Learn routing and similar cases from the desk's closed cases. It writes nothing to the desk."""
    from console.evaluation import jobs

    result = jobs.learn(from_scratch=from_scratch)
    print(result.model_dump_json(indent=2) if as_json else jobs.describe_learning(result))


@app.command()
def wording(
    runbook: Annotated[str | None, typer.Argument(help="By default, every runbook.")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Forget it, so that such cases are offered again.")] = False,
    as_json: Json = False,
) -> None:
    """Show the words that the fleet has learned from answered offers and reopened cases."""
    from console.operations.wording import clear_wording, read_wording

    of_runbook = f" for {runbook}" if runbook else ""
    nothing = f"Nothing has been learned{of_runbook}."
    if clear:
        with acting_operator() as operator:
            cases = clear_wording(operator, runbook)
        if as_json:
            print_json({"forgotten": cases})
        else:
            say(f"Cleared. Cases forgotten{of_runbook}: {cases}." if cases else nothing)
        return
    with running_fleet() as fleet:
        found = read_wording(fleet.redis, runbook)
    if as_json:
        print_json([each.model_dump() for each in found])
        return
    for each in found:
        say(f"{each.runbook}: {each.accepted} accepted, {each.declined} declined, {each.reopened} reopened", bold=True)
        entry("  harmless", ", ".join(each.harmless) or "none yet")
        entry("  suspect", ", ".join(each.suspect) or "none")
    say("`kleefleet wording [RUNBOOK] --clear` forgets it." if found else nothing)


@app.command()
def replay(
    cases: Annotated[
        int | None, typer.Option(min=1, help="How many of the newest to replay. By default 30%, up to 1000.")
    ] = None,
    model: Annotated[bool, typer.Option("--model", help="Judge with the model, which costs money.")] = False,
    output: Output = Path("replay.html"),
    as_json: Json = False,
) -> None:
    """Score the fleet on the desk's closed cases, each as it arrived. It writes nothing to the desk."""
    from console.evaluation import jobs

    findings = jobs.score_history(cases, output, with_model=model)
    print(findings.model_dump_json(indent=2) if as_json else jobs.describe_findings(findings, output))


@app.command()
def report(
    month: Annotated[str, typer.Option(help="Such as 2027-01, or `last`. By default, the present one.")] = "",
    shadow: Annotated[bool, typer.Option("--shadow", help="Report on shadow mode, even after going live.")] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="By default report-MONTH.html, or shadow.html.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Write one printable page on a month of live work, or on what shadow mode would have done."""
    from console.report import command, sheet

    if month and shadow:
        raise typer.BadParameter("shadow mode's report covers the last `keep_days`, and takes no --month")
    with running_fleet() as fleet:
        if shadow or not (month or command.is_live(fleet)):
            _report_shadow(output or Path("shadow.html"), as_json=as_json)
            return
        found, path, causes = command.write_report(fleet, month, output)
    for cause in causes:
        say(f"kleefleet: the latest records may be missing: {cause}", "yellow", err=True)
    lines = [*sheet.as_lines(found, fleet.settings), f"Wrote {path}."]
    print(found.model_dump_json(indent=2) if as_json else "\n".join(lines))


def _report_shadow(output: Path, *, as_json: bool) -> None:
    from console.evaluation import jobs

    findings = jobs.score_shadow(output)
    print(findings.model_dump_json(indent=2) if as_json else jobs.describe_findings(findings, output))


@runbook_app.command("test")
def try_runbooks(
    text: Annotated[
        list[str] | None, typer.Argument(help="What a requester might write, or - to read standard input.")
    ] = None,
    file: Annotated[
        Path | None, typer.Option(help="Many cases: JSON lines of subject, body and perhaps the expected runbook.")
    ] = None,
    requester: Annotated[str, typer.Option(help="Who writes it.")] = "requester@example.org",
    as_json: Json = False,
) -> None:
    """Show which runbook the offline engine selects for a text, and why. Nothing is run."""
    from console.evaluation.runbook_test import describe, try_text
    from shared.project.runbook import load_runbooks

    if bool(text) == bool(file):
        raise typer.BadParameter("give either a TEXT or --file")
    if not (runbooks := load_runbooks()):
        raise SetupError("runbooks/: no runbook here; run this in a project folder (`kleefleet init` makes one)")
    if file:
        _try_file(file, requester, runbooks, as_json=as_json)
        return
    raw = sys.stdin.buffer.read().decode("utf-8-sig", "replace") if text == ["-"] else " ".join(text or ())
    verdict, matches = try_text(raw, requester, runbooks)
    shown = {"verdict": verdict.model_dump(), "runbooks": [match.model_dump() for match in matches]}
    print(json.dumps(shown, indent=2, ensure_ascii=False) if as_json else describe(verdict, matches))


def _try_file(file: Path, requester: str, runbooks: "dict[str, Runbook]", *, as_json: bool) -> None:
    from console.evaluation.runbook_file import describe_lines, read_lines, summary, try_lines

    lines = read_lines(file)
    outcomes = try_lines(lines, requester, runbooks)
    listed = [each.model_dump() for each in outcomes]
    print(json.dumps(listed, indent=2, ensure_ascii=False) if as_json else describe_lines(lines, outcomes))
    if totals := summary(lines, outcomes):
        print(totals, file=sys.stderr if as_json else sys.stdout)
