"""The fleet's own processes."""

import typer

app = typer.Typer()


@app.command()
def scheduler() -> None:
    """Poll the desk and keep the work moving. Any number may run."""
    from console.tenancy_watch import own_database
    from scheduler.service import serve
    from shared.settings import load_settings
    from shared.telemetry import configure_logs

    settings = load_settings()
    configure_logs(settings, "scheduler")
    with own_database(settings):
        serve(settings)


@app.command()
def worker() -> None:
    """Claim and work cases. Any number may run."""
    from console.tenancy_watch import own_database
    from shared.settings import load_settings
    from shared.telemetry import configure_logs
    from workers.service import serve

    settings = load_settings()
    configure_logs(settings, "worker")
    with own_database(settings):
        serve(settings)
