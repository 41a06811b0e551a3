-- Operators' holds. Their times are dates, since that is what people set them by.
CREATE TABLE holds (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    runbook TEXT,
    target TEXT,
    until REAL NOT NULL,
    reason TEXT NOT NULL,
    set_by TEXT NOT NULL,
    since REAL NOT NULL,
    lifted_by TEXT              -- who ended it early; `until` is then when they did
);

-- The cases whose fix waits for a hold to end, or for its runbook's hours.
CREATE TABLE held_cases (
    case_number TEXT PRIMARY KEY,
    runbook TEXT NOT NULL,
    names TEXT NOT NULL,        -- what its target goes by, as a JSON list
    held TEXT NOT NULL          -- the `Held` that the case was told of
);

-- One row for each outage of a target.
CREATE TABLE incidents (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    runbook TEXT NOT NULL,
    title TEXT NOT NULL,
    target TEXT NOT NULL,
    probe TEXT NOT NULL,        -- the digest of the rendered probe
    state TEXT NOT NULL,        -- open, repaired or recovered
    opened REAL NOT NULL,
    changed REAL NOT NULL,      -- when a probe last saw the fault, or when it ended
    repair TEXT,                -- its latest `IncidentRepair`
    alerted INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX incidents_probe ON incidents (probe);

CREATE TABLE incident_reports (
    incident INTEGER NOT NULL,
    case_number TEXT NOT NULL,
    at REAL NOT NULL,
    outcome TEXT NOT NULL,
    is_told INTEGER NOT NULL,   -- 0 while its last answer is from before the incident's proof
    PRIMARY KEY (incident, case_number)
);
CREATE INDEX incident_reports_case ON incident_reports (case_number);

-- The repairs that monitors' alerts have asked for. A row stays, so that a reminder repeats nothing.
CREATE TABLE alert_repairs (
    name TEXT PRIMARY KEY,      -- stands where a case's number would
    caller TEXT NOT NULL,
    runbook TEXT NOT NULL,
    params TEXT NOT NULL,
    received REAL NOT NULL,
    state TEXT NOT NULL,        -- due, held, approval or done
    approval TEXT
);
CREATE INDEX alert_repairs_open ON alert_repairs (received) WHERE state != 'done';
