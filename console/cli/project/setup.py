"""Starting a project and checking it."""

import shlex
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from console.cli.output import Json, print_json, say

app = typer.Typer()

NEXT_STEPS = (
    "Put the desk's address and token in .env.",
    "kleefleet doctor   checks them, and writes nothing on the desk.",
    "kleefleet run      starts the fleet in shadow mode, with its web console.",
)


@app.command()
def init(
    folder: Annotated[Path, Argument(file_okay=False, help="Made if it does not exist.")] = Path(),
    as_json: Json = False,
) -> None:
    """Write a commented project. No file is overwritten."""
    from console.starter.project import write_starter

    files = write_starter(folder)
    if as_json:
        print_json({name: "written" if written else "kept" for name, written in files.items()})
        return
    for name, written in files.items():
        say(f"{'wrote' if written else 'kept '}  {folder / name}")
    if not files[".gitignore"]:
        say("Make sure that .gitignore lists .env and .kleefleet/: both hold secrets.", "yellow")
    say()
    say("Next:", bold=True)
    move = [f"cd {shlex.quote(str(folder))}"] if folder.resolve() != Path.cwd() else []
    for number, step in enumerate([*move, *NEXT_STEPS], 1):
        say(f"  {number}. {step}")
    say("With no runbook the fleet triages and routes. `kleefleet pack list` shows ready-made repairs and requests.")


@app.command()
def doctor(
    keys: Annotated[bool, Option("--keys", help="Show the keys of the desk's answers even if all is well.")] = False,
    model: Annotated[bool, Option(help="Send the model, if one is set, a one-word request.")] = True,
    as_json: Json = False,
) -> None:
    """Check this project against its desk, with no write. Exits 1 for what would stop the fleet."""
    from console.cli.project.doctor_output import show, toml_of
    from console.doctor.checks import run_checks

    report = run_checks(call_model=model)
    if as_json:
        print_json(report.model_dump(by_alias=True) | {"ready": report.ready, "toml": toml_of(report.proposal)})
    else:
        show(report, keys=keys)
    raise typer.Exit(int(not report.ready))
