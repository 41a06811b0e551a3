"""The `kleefleet` command. Each command imports what it needs when it runs, so that `--help` is instant."""

import io
import sys
from typing import Annotated

import typer

from console.cli.loading import leave_out_httpx_command
from console.cli.operating import cases, incidents, picks
from console.cli.output import UNREACHABLE, say
from console.cli.people import backup, operators
from console.cli.processes import gateway, local, services
from console.cli.project import learning, packs, setup
from shared.errors import FleetError, SetupError, UnavailableError
from shared.runtime.exiting import exit_without_teardown

app = typer.Typer(
    help="Work a KleeMesa help desk with a fleet of workers that say resolved only with proof.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
FOR_PEOPLE = (local, setup, packs, cases, incidents, picks, learning, operators, backup)
PROCESSES = (services, gateway)
for group in (*FOR_PEOPLE, *PROCESSES):
    app.add_typer(group.app)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"kleefleet {version('kleefleet')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    pass


@exit_without_teardown()
def main() -> None:
    leave_out_httpx_command()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A terminal may lack a letter that a case holds.
    try:
        app(prog_name="kleefleet")
    except SetupError as error:
        _leave(str(error), 2)
    except FleetError as error:
        _leave(str(error), UNREACHABLE if isinstance(error, UnavailableError) else 1)
    except Exception as error:
        # By module, since importing these libraries only to name their errors would slow every command.
        if not type(error).__module__.startswith(("redis.", "kombu.")):
            raise
        _leave(f"Redis is unavailable: {error} Is the fleet running? Check redis.url.", UNREACHABLE)


def _leave(message: str, code: int) -> None:
    for line in f"kleefleet: {message}".splitlines():
        say(line, err=True)
    sys.exit(code)
