"""The `flower` command."""

import typer

app = typer.Typer()


@app.command()
def flower() -> None:
    """Watch the workers and their stages in Flower, read-only and behind a login."""
    from console.local.flower import serve
    from shared.runtime.telemetry import configure_logs
    from shared.settings import load_settings

    settings = load_settings()
    configure_logs(settings, "flower")
    serve(settings)
