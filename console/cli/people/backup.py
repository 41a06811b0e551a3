"""Commands that back up the state folder and restore it."""

import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from console.cli.output import Json, print_json, say
from shared.errors import FleetError

if TYPE_CHECKING:
    from gateway.backup.restore import Doubts

app = typer.Typer()

STREAM = Path("-")
LEFT_OUT = "Not in it: the project's files, tokens and passwords, Redis, and new passwords that wait to be shown."


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(help="The .tar.gz to write, or - for standard output.")],
) -> None:
    """Save the gateway's records and key, and what was learned. The fleet may be running."""
    from gateway.backup.archive import DATABASE, write_backup
    from shared.runtime.private_files import replacing
    from shared.settings import load_settings

    state_dir, is_stream = load_settings().state_dir, file == STREAM
    if is_stream and sys.stdout.isatty():
        raise typer.BadParameter("standard output is a terminal; redirect it to a file")
    if not is_stream and file.exists():
        raise FleetError(f"{file} exists, and a backup replaces nothing; give a new name")
    try:
        with nullcontext(sys.stdout.buffer) if is_stream else replacing(file) as output:
            made = write_backup(state_dir, output)
    except OSError as error:
        raise FleetError(f"no backup was written to {file}: {error.strerror}") from None
    records = "the gateway's database and signing key" if DATABASE in made.files else "no gateway's records"
    counts = f"{made.count('gateway/journals'):,} journal files and {made.count('learning'):,} learned files"
    say(f"Saved {records}, {counts}. It is not encrypted: guard it as you do {state_dir}.", err=is_stream)
    say(LEFT_OUT, err=is_stream)


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="From `kleefleet backup`, or - for standard input.")],
    as_json: Json = False,
) -> None:
    """Put a backup in place, with the gateway stopped. It then starts paused."""
    from gateway.backup import restore as restoring
    from shared.settings import load_settings

    state_dir = load_settings().state_dir
    try:
        with nullcontext(sys.stdin.buffer) if file == STREAM else file.open("rb") as source:
            done = restoring.restore(source, state_dir)
    except OSError as error:
        raise FleetError(f"{error.filename or file}: {error.strerror}") from None
    if as_json:
        print_json(done.model_dump(mode="json"))
        return
    say(f"Restored the backup of {done.made}.", "green")
    if done.set_aside:
        say(f"What was there before is in {done.set_aside}.")
    for line in _next_steps(done.doubts) if done.doubts else ():
        say(f"- {line}")


def _next_steps(doubts: "Doubts") -> Iterator[str]:
    for what, names, step in (
        ("Suspended", doubts.operators, "For each who still works here: `kleefleet operator confirm NAME`."),
        ("Approvals and links made void", doubts.approvals, "`kleefleet requeue CASE` asks again."),
        ("New passwords lost, unless they were fetched", doubts.passwords, "Those people may need another reset."),
        ("Runs that were not finished", doubts.runs, "None runs again. See `kleefleet invocation list`."),
    ):
        if names:
            yield f"{what}: {', '.join(names)}. {step}"
    yield (
        "The gateway knows of no fix, denial, hold, lost trust or end of access from after the backup."
        " It is paused: check those against the desk's notes, and then run `kleefleet resume`."
    )
