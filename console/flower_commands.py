"""The `flower` command."""

import typer

app = typer.Typer()


@app.command()
def flower() -> None:
    """Watch the workers and their stages in Flower, read-only and behind a login."""
    from console.flower import serve
    from shared.settings import load_settings
    from shared.telemetry import configure_logs

    settings = load_settings()
    configure_logs(settings, "flower")
    serve(settings)
