"""Commands that back up the state folder and the report's records, and restore them."""

import sys
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from console.cli.output import Json, print_json, say
from shared.errors import FleetError

if TYPE_CHECKING:
    from gateway.backup.archive import Manifest
    from gateway.backup.restore import Doubts

app = typer.Typer()

STREAM = Path("-")
LEFT_OUT = "Not in it: the project's files, tokens and passwords, the rest of Redis, and new passwords not yet shown."
NO_REDIS = "The monthly report's records are in Redis, which is not set here. Run this where the scheduler runs too."


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(help="The .tar.gz to write, or - for standard output.")],
) -> None:
    """Save the gateway's records and key, what was learned, and the report's records. The fleet may be running."""
    from console.report.backup import save_ledger
    from gateway.backup.archive import write_backup
    from shared.runtime.private_files import replacing
    from shared.settings import load_settings

    settings, is_stream = load_settings(), file == STREAM
    if is_stream and sys.stdout.isatty():
        raise typer.BadParameter("standard output is a terminal; redirect it to a file")
    if not is_stream and file.exists():
        raise FleetError(f"{file} exists, and a backup replaces nothing; give a new name")
    try:
        with (
            TemporaryDirectory() as scratch,
            nullcontext(sys.stdout.buffer) if is_stream else replacing(file) as output,
        ):
            ledger, entries, trouble = Path(scratch) / "ledger", None, None
            try:
                entries = save_ledger(settings, ledger)
            except FleetError as error:  # The gateway's records are worth saving without them.
                trouble = error
            made = write_backup(settings.state_dir, output, None if entries is None else ledger)
    except OSError as error:
        raise FleetError(f"no backup was written to {file}: {error.strerror}") from None
    say(
        f"Saved {_contents(made, entries)}. It is not encrypted: guard it as you do {settings.state_dir}.",
        err=is_stream,
    )
    say(LEFT_OUT, err=is_stream)
    if trouble:
        raise FleetError(f"the backup lacks the monthly report's records: {trouble}")
    if entries is None:
        say(NO_REDIS, "yellow", err=is_stream)


def _contents(made: "Manifest", report_entries: int | None) -> str:
    from gateway.backup.archive import DATABASE

    records = "the gateway's database and signing key" if DATABASE in made.files else "no gateway's records"
    files = f"{made.count('gateway/journals'):,} journal files, {made.count('learning'):,} learned files"
    return f"{records}, {files} and {report_entries or 0:,} records of the monthly report"


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="From `kleefleet backup`, or - for standard input.")],
    as_json: Json = False,
) -> None:
    """Put a backup in place, with the gateway stopped. It then starts paused."""
    from console.report.backup import restore_ledger
    from gateway.backup import restore as restoring
    from shared.settings import load_settings

    settings = load_settings()
    try:
        with nullcontext(sys.stdin.buffer) if file == STREAM else file.open("rb") as source:
            done = restoring.restore(source, settings.state_dir, partial(restore_ledger, settings))
    except OSError as error:
        raise FleetError(f"{error.filename or file}: {error.strerror}") from None
    if as_json:
        print_json(done.model_dump(mode="json"))
        return
    say(f"Restored the backup of {done.made}.", "green")
    if done.report_entries is not None:
        say(f"Its {done.report_entries:,} records of the monthly report are added to those in Redis.")
    elif done.has_report:
        say(NO_REDIS, "yellow")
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
