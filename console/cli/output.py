"""Printing. Text from a case or a desk passes through `plain`, so it can neither move the cursor nor forge a line."""

import json
import shutil
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from console.operations.client import Fleet

UNREACHABLE = 3
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def plain(text: str) -> str:
    """The text with every character that is not printable replaced."""
    return "".join(map(_printable, text))


def _printable(character: str) -> str:
    if character.isprintable():
        return character
    return " " if character.isspace() else "\ufffd"


def say(text: str = "", colour: str | None = None, *, bold: bool = False, err: bool = False) -> None:
    typer.secho(plain(text), fg=colour, bold=bold or None, err=err)


def entry(label: str, text: str, colour: str | None = None, *, width: int = 12) -> None:
    """A label, and beside it text whose every line is indented."""
    room = max(40, shutil.get_terminal_size((120, 24)).columns - width - 1)
    wrapper = textwrap.TextWrapper(room, break_long_words=False, break_on_hyphens=False)
    lines = [part for line in text.splitlines() for part in wrapper.wrap(plain(line))] or [""]
    typer.echo(typer.style(plain(label).ljust(width - 1), fg=colour, bold=True) + " " + lines[0])
    for line in lines[1:]:
        typer.echo(" " * width + line)


def print_json(data: Any) -> None:
    typer.echo(json.dumps(data, indent=2))


@contextmanager
def running_fleet() -> Iterator["Fleet"]:
    """The fleet of the project in this folder. A Redis that cannot be used is named by its address."""
    from console.operations.client import Fleet, redis_trouble, require_fleet
    from shared.settings import load_settings
    from shared.store.connection import StoreError

    settings = load_settings()
    require_fleet(settings)
    try:
        yield Fleet(settings)
    except StoreError as error:
        say(f"kleefleet: {redis_trouble(settings, error)}", err=True)
        raise typer.Exit(UNREACHABLE) from None
