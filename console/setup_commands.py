"""Starting a project and checking it."""

import typer

app = typer.Typer()
