"""The fleet's own processes."""

import typer

app = typer.Typer()


@app.command()
def scheduler() -> None:
    """Poll the desk and keep the work moving. Any number may run."""
    from console.local.tenancy_watch import own_database
    from scheduler.main import serve
    from shared.runtime.telemetry import configure_logs
    from shared.settings import load_settings

    settings = load_settings()
    configure_logs(settings, "scheduler")
    with own_database(settings):
        serve(settings)


@app.command()
def worker() -> None:
    """Claim and work cases. Any number may run."""
    from console.local.tenancy_watch import own_database
    from shared.runtime.telemetry import configure_logs
    from shared.settings import load_settings
    from workers.main import serve

    settings = load_settings()
    configure_logs(settings, "worker")
    with own_database(settings):
        serve(settings)


@app.command()
def flower() -> None:
    """Watch the workers and their stages in Flower, read-only and behind a login."""
    from console.local.flower import serve
    from shared.runtime.telemetry import configure_logs
    from shared.settings import load_settings

    settings = load_settings()
    configure_logs(settings, "flower")
    serve(settings)
