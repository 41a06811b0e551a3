"""The fleet's metrics. Every label takes its values from a short fixed list."""

from prometheus_client import Counter, Gauge, Histogram

SECONDS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300)

DESK_REQUESTS = Counter("kleefleet_desk_requests", "Requests sent to the desk.", ["operation", "code"])
DESK_SECONDS = Histogram("kleefleet_desk_request_seconds", "How long the desk took to answer.", buckets=SECONDS)
CASES = Counter("kleefleet_cases", "Runs that ended, by their ending.", ["ending"])
RUN_SECONDS = Histogram("kleefleet_run_seconds", "From a run's start to its end.", buckets=SECONDS)
STAGE_SECONDS = Histogram("kleefleet_stage_seconds", "Time spent in one stage task.", ["stage"], buckets=SECONDS)
FAILED_RUNS = Counter("kleefleet_failed_runs", "Runs that could not be finished.")
REOPENED = Counter("kleefleet_reopened", "Cases that the fleet resolved and a person opened again.")
ALERTS = Counter("kleefleet_alerts", "Alerts sent to a person.", ["kind"])


class FleetGauges:
    """Fleet-wide figures. Only a scheduler exports them, so take their `max` across schedulers."""

    def __init__(self) -> None:
        self.queued = Gauge("kleefleet_cases_queued", "Cases that wait for a worker.")
        self.in_flight = Gauge("kleefleet_cases_in_flight", "Cases being worked.")
        self.waiting = Gauge("kleefleet_cases_waiting", "Cases that wait for a person.", ["ending"])
        self.workers = Gauge("kleefleet_workers", "Live workers.")
        self.halted = Gauge("kleefleet_halted", "1 while the fleet is stopped for this reason.", ["reason"])
        self.limit = Gauge("kleefleet_desk_limit_per_minute", "The rate that the fleet now holds itself to.")
        self.shadow = Gauge("kleefleet_shadow", "1 in shadow mode.")
        self.polled = Gauge("kleefleet_last_poll_timestamp_seconds", "When the last poll finished.")
        self.resent = Counter("kleefleet_tasks_resent", "Overdue tasks that the sweep sent again.")
