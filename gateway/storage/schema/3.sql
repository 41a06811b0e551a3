-- For each case's request: its approval, and which parts that covers.
CREATE TABLE asked_plans (case_number TEXT PRIMARY KEY, approval TEXT NOT NULL, record TEXT NOT NULL);

-- The last request that had a password made for each person, so that two cases which ask for one get one.
CREATE TABLE issued_passwords (
    subject TEXT PRIMARY KEY,
    reference TEXT NOT NULL,
    case_number TEXT NOT NULL,
    at REAL NOT NULL
);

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
