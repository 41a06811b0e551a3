"""The `kleefleet` command. Each command imports what it needs when it runs, so that `--help` is instant."""

import sys

import typer

from console import case_commands, fleet_commands, gateway_commands, learning_commands, machine_commands, setup_commands
from shared.errors import FixSetupError, FleetError

app = typer.Typer(
    help="Work a KleeMesa help desk with a fleet of workers that say resolved only with proof.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for group in (machine_commands, setup_commands, case_commands, learning_commands, fleet_commands, gateway_commands):
    app.add_typer(group.app)


def main() -> None:
    try:
        app(prog_name="kleefleet")
    except FleetError as error:
        print(f"kleefleet: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, FixSetupError) else 1)
