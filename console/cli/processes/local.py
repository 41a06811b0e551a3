"""Commands that run everything on one machine."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from console.cli.output import Json
from console.drill.troubles import Trouble

app = typer.Typer()


class DeskShape(StrEnum):
    ENGLISH = "english"
    SPANISH = "spanish"
    ODD = "odd"


@app.command()
def demo(
    once: Annotated[bool, Option("--once", help="Exit when the desk is worked: 0 if every outcome is right.")] = False,
    model: Annotated[bool, Option("--model", help="Judge with the model whose key is set. It costs money.")] = False,
    notes: Annotated[bool, Option("--notes", help="Print all that the fleet wrote on each case.")] = False,
    incidents: Annotated[bool, Option("--incidents", help="A longer queue of outages, and no requests.")] = False,
    folder: Annotated[Path | None, Option(help="Keep the project and its logs in this new folder.")] = None,
) -> None:
    """Watch a whole fleet work a practice desk, with no key and no set-up."""
    from console.demo.demo import demo

    raise typer.Exit(0 if demo(once=once, model=model, notes=notes, incidents=incidents, folder=folder) else 1)


@app.command()
def run(workers: Annotated[int, Option(min=1, max=64, help="How many worker processes.")] = 1) -> None:
    """Run every process on this machine against a real desk."""
    from console.local.run import run

    run(workers)


@app.command()
def drill(
    cases: Annotated[int, Option(min=1, max=10_000, help="How many cases to work.")] = 200,
    kills: Annotated[int, Option(min=0, max=1000, help="How many times a process gets SIGKILL.")] = 10,
    seed: Annotated[int, Option(help="Fixes the cases and the dice. The processes' timing still varies.")] = 1,
    awkward: Annotated[bool, Option("--awkward", help="Use the desk's unkind readings of its guide.")] = False,
    without: Annotated[list[Trouble] | None, Option(help="Leave this kind of trouble out. May be repeated.")] = None,
    as_json: Json = False,
) -> None:
    """Kill processes and break a practice desk; count what is lost or repeated."""
    from console.drill.output import run_drill

    troubles = set(Trouble) - set(without or ())
    passed = run_drill(cases=cases, kills=kills, seed=seed, awkward=awkward, troubles=troubles, as_json=as_json)
    raise typer.Exit(0 if passed else 1)


@app.command()
def practice(
    listen: Annotated[str, Option(help="The desk's host:port. Its services take the next port.")] = "127.0.0.1:8000",
    project: Annotated[Path | None, Option(help="Write the sample project, with its .env, to this folder.")] = None,
    host: Annotated[str | None, Option(help="The name that the fleet reaches this machine by.")] = None,
    shape: Annotated[DeskShape, Option(help="How the desk spells its answers.")] = DeskShape.ENGLISH,
    per_minute: Annotated[int, Option(min=6, help="The credential's rate limit.")] = 1200,
    requests: Annotated[
        bool, Option("--requests", help="Add service requests, with an inbox, a directory and mail on the next ports.")
    ] = False,
) -> None:
    """Serve only the practice desk and its broken services."""
    from console.demo.practice_desk import serve_practice_desk

    serve_practice_desk(
        listen=listen, shape=shape, per_minute=per_minute, project=project, host=host, with_requests=requests
    )
