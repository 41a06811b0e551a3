"""The gateway and its records."""

import typer

app = typer.Typer()
