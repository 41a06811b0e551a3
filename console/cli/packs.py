"""Adding ready-made runbooks to a project."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from console.cli.output import Json, print_json, say

app = typer.Typer()
pack = typer.Typer(help="Add ready-made runbooks to this project.", no_args_is_help=True)
app.add_typer(pack, name="pack")

FATES = {"written": "wrote", "unchanged": "has  ", "kept": "kept "}
NEXT_STEPS = """\
  1. Tell the gateway about the directory, in .env or its environment (docs/directory.md):
       KLEEFLEET_DIRECTORY_URL, _USER and _PASSWORD, and _CA_FILE for a private authority
       KLEEFLEET_DIRECTORY_PEOPLE and _GROUPS    the units whose accounts and groups it may change
       KLEEFLEET_DIRECTORY_STAFF_APPROVERS       the group that approves joiners and leavers
  2. Let it reach approvers (docs/approvers.md). Until then an operator decides, and no password is set:
       KLEEFLEET_MAIL_URL, KLEEFLEET_MAIL_SENDER and KLEEFLEET_CONSOLE_URL
  3. kleefleet doctor   checks all of it, and changes nothing.
  4. Restart the fleet."""


@pack.command()
def add(
    name: Annotated[str, Argument(help="directory: access, joiners, leavers, unlocks and passwords.")],
    as_json: Json = False,
) -> None:
    """Write a pack's runbooks and tools, as ordinary files that you can edit. No file is overwritten."""
    from console.packs.install import add_pack

    files = add_pack(name, Path())
    if as_json:
        print_json(files)
        return
    for file, fate in files.items():
        say(f"{FATES[fate]}  {file}")
    if "kept" in files.values():
        say("A kept file differs from the pack's. To have the pack's, move yours away and run this again.", "yellow")
    say()
    say("Next:", bold=True)
    for line in NEXT_STEPS.splitlines():
        say(line)
