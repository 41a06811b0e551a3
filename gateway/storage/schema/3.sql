-- Which approval covers which part of a case's request. One approval covers the parts that have the same approvers.
CREATE TABLE request_parts (
    case_number TEXT NOT NULL,
    part TEXT NOT NULL,         -- the digest of its resolved calls and its dates
    approval TEXT NOT NULL,
    spent INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (case_number, part)
);
CREATE INDEX request_parts_approval ON request_parts (approval);

-- Approved requests that wait for their day.
CREATE TABLE scheduled (case_number TEXT PRIMARY KEY, runbook TEXT NOT NULL, day TEXT NOT NULL);

-- Access that the gateway granted and must take back, written before it is granted.
CREATE TABLE access_ends (
    target TEXT PRIMARY KEY,    -- the digest of the person and the group
    last_day TEXT NOT NULL,
    record TEXT NOT NULL
);

-- The words that each case's last request left unclear.
CREATE TABLE unclear (case_number TEXT NOT NULL, record TEXT NOT NULL, at REAL NOT NULL);
CREATE INDEX unclear_case ON unclear (case_number);

-- What operators have said that words mean. A person's pick holds for its case, and a group's for every case.
CREATE TABLE picked_people (
    case_number TEXT NOT NULL,
    words TEXT NOT NULL,
    dn TEXT NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (case_number, words)
);
CREATE TABLE picked_groups (
    words TEXT NOT NULL,
    level TEXT NOT NULL,
    dn TEXT NOT NULL,
    case_number TEXT NOT NULL,
    PRIMARY KEY (words, level)
);
