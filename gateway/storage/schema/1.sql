-- One row for each Idempotency-Key.
CREATE TABLE IF NOT EXISTS claims (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,         -- agent, repair or check
    name TEXT NOT NULL,         -- of the agent, runbook or tool
    caller TEXT NOT NULL,
    request_hash TEXT NOT NULL,
    state TEXT NOT NULL,        -- queued, running, settled, unresolved or reconciled
    created REAL NOT NULL,
    delivery TEXT,              -- what a queued run needs in order to start after a restart
    journal TEXT,               -- the file's name
    result BLOB,
    seal TEXT,                  -- binds the result to the request and to every byte of the journal
    receipt TEXT
);
CREATE INDEX IF NOT EXISTS claims_open ON claims (state) WHERE state != 'settled';
CREATE INDEX IF NOT EXISTS claims_age ON claims (created);

-- One row for each fix that was started, written before it starts.
CREATE TABLE IF NOT EXISTS repairs (
    invocation TEXT NOT NULL,
    case_number TEXT NOT NULL,
    runbook TEXT NOT NULL,
    probe TEXT NOT NULL,        -- the digest of the rendered probe
    fix TEXT NOT NULL,          -- the digest of the rendered fix
    reading TEXT NOT NULL,      -- the digest of the probe with its two patterns
    state TEXT NOT NULL,        -- started, fixed, proved, relapsed, failed, unknown, ruled or cleared
    started REAL NOT NULL,
    ended REAL,
    plan TEXT NOT NULL,
    result TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS repairs_probe ON repairs (probe);
CREATE INDEX IF NOT EXISTS repairs_fix ON repairs (fix);
CREATE INDEX IF NOT EXISTS repairs_runbook ON repairs (runbook, started);
CREATE INDEX IF NOT EXISTS repairs_invocation ON repairs (invocation);
CREATE INDEX IF NOT EXISTS repairs_open ON repairs (state) WHERE state IN ('started', 'unknown');

-- One row for each case that was given a proof.
CREATE TABLE IF NOT EXISTS proofs (case_number TEXT PRIMARY KEY, runbook TEXT NOT NULL, at REAL NOT NULL, reopened REAL);
CREATE INDEX IF NOT EXISTS proofs_runbook ON proofs (runbook, at);

CREATE TABLE IF NOT EXISTS approvals (
    id TEXT PRIMARY KEY,
    holder TEXT NOT NULL,       -- the case, or the agent with its caller and call
    fingerprint TEXT NOT NULL,
    case_number TEXT,
    runbook TEXT,
    agent TEXT,
    steps TEXT NOT NULL,
    status TEXT NOT NULL,
    created REAL NOT NULL,
    expires REAL NOT NULL,
    decided REAL
);
CREATE INDEX IF NOT EXISTS approvals_holder ON approvals (holder);
CREATE INDEX IF NOT EXISTS approvals_open ON approvals (expires) WHERE status IN ('pending', 'approved');

CREATE TABLE IF NOT EXISTS overrides (case_number TEXT PRIMARY KEY, granted REAL NOT NULL);
CREATE TABLE IF NOT EXISTS trust (runbook TEXT PRIMARY KEY, lost INTEGER NOT NULL, since REAL NOT NULL);
CREATE TABLE IF NOT EXISTS pause (since REAL NOT NULL);

-- Tools that are running, so that the next gateway can end them if this one is killed.
CREATE TABLE IF NOT EXISTS tools (pid INTEGER PRIMARY KEY, started REAL NOT NULL, seconds REAL NOT NULL);
