"""The gateway's metrics. Agents, runbooks and tools are the operator's own, so their names are bounded labels."""

from prometheus_client import Counter, Gauge, Histogram

SECONDS = (0.001, 0.005, 0.01, 0.05, 0.1, 0.5, 1, 5, 10, 30, 120, 300)

REQUESTS = Counter("kleefleet_gateway_requests", "HTTP requests answered.", ["route", "code"])
REQUEST_SECONDS = Histogram("kleefleet_gateway_request_seconds", "Time to answer.", ["route"], buckets=SECONDS)
OPEN_REQUESTS = Gauge("kleefleet_gateway_open_requests", "Requests that wait for their answer.")
AGENT_RUNS = Gauge("kleefleet_gateway_agent_runs", "Agent runs that are going on or wait for a slot.")
AGENT_SLOTS = Gauge("kleefleet_gateway_agent_slots", "Agent runs that may go on at once.")
RUNS = Counter("kleefleet_gateway_runs", "Runs that ended.", ["kind", "status"])
REPAIRS = Counter("kleefleet_gateway_repairs", "Repair requests, by their outcome.", ["outcome"])
TOOL_CALLS = Counter("kleefleet_gateway_tool_calls", "Tool calls.", ["tool", "result"])
PAUSED = Gauge("kleefleet_gateway_paused", "1 while no tool may change anything.")
PENDING_APPROVALS = Gauge("kleefleet_gateway_pending_approvals", "Requests for approval that wait for a person.")
UNRESOLVED = Gauge("kleefleet_gateway_unresolved", "Runs whose effects a person must establish.")
DISTRUSTED = Gauge("kleefleet_gateway_distrusted_runbooks", "Runbooks that have lost their trust.")
