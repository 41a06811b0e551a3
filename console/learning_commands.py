"""Learning from closed cases, and scoring the fleet on them."""

import typer

app = typer.Typer()
