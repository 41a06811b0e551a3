"""What every process needs in order to run: Celery, logs, metrics, alerts, ports and child processes."""
