"""Commands that run everything on one machine."""

import typer

app = typer.Typer()
