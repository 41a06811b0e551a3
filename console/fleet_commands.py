"""The fleet's own processes."""

import typer

app = typer.Typer()
