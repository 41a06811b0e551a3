"""Commands that show the fleet's work and step into it."""

import typer

app = typer.Typer()
