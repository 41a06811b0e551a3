"""The `kleefleet` command. Each command imports what it needs when it runs, so that `--help` is instant."""

import sys

import typer

from console import (
    case_commands,
    fleet_commands,
    flower_commands,
    gateway_commands,
    learning_commands,
    machine_commands,
    setup_commands,
)
from console.terminal import UNREACHABLE, say
from shared.errors import FixSetupError, FleetError, TryLaterError

app = typer.Typer(
    help="Work a KleeMesa help desk with a fleet of workers that say resolved only with proof.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
FOR_PEOPLE = (machine_commands, setup_commands, case_commands, learning_commands)
PROCESSES = (fleet_commands, flower_commands, gateway_commands)
for group in (*FOR_PEOPLE, *PROCESSES):
    app.add_typer(group.app)


def main() -> None:
    try:
        app(prog_name="kleefleet")
    except FixSetupError as error:
        _leave(str(error), 2)
    except FleetError as error:
        _leave(str(error), UNREACHABLE if isinstance(error, TryLaterError) else 1)
    except Exception as error:
        # By module, since importing these libraries only to name their errors would slow every command.
        if not type(error).__module__.startswith(("redis.", "kombu.")):
            raise
        _leave(f"Redis is unavailable: {error} Is the fleet running? Check redis.url.", UNREACHABLE)


def _leave(message: str, code: int) -> None:
    for line in f"kleefleet: {message}".splitlines():
        say(line, err=True)
    sys.exit(code)
