-- One row for each operator's token, and for each session of somebody who signed on. No token is stored.
CREATE TABLE credentials (digest TEXT PRIMARY KEY, record TEXT NOT NULL);

-- The audit log: a hash chain of signed records. The other columns repeat what a record says, for searching.
CREATE TABLE audit (
    number INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    case_number TEXT,
    journal TEXT,
    once TEXT UNIQUE,           -- a record that is offered again under the same key is not added
    payload BLOB NOT NULL,
    signature BLOB NOT NULL
);
CREATE INDEX audit_at ON audit (at);
CREATE INDEX audit_day ON audit (CAST(at / 86400 AS INTEGER));
CREATE INDEX audit_case ON audit (case_number) WHERE case_number IS NOT NULL;
CREATE INDEX audit_journal ON audit (journal) WHERE journal IS NOT NULL;

-- The names by which each record is found, in lower case.
CREATE TABLE audit_names (
    kind TEXT NOT NULL,         -- person or account
    name TEXT NOT NULL,
    number INTEGER NOT NULL,
    PRIMARY KEY (kind, name, number)
) WITHOUT ROWID;
CREATE INDEX audit_names_number ON audit_names (number);
