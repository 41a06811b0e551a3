-- One row for each approval that named people are asked for.
CREATE TABLE consents (
    approval TEXT PRIMARY KEY,
    record TEXT NOT NULL,       -- JSON: what is shown, the stages, and the decisions so far
    is_open INTEGER NOT NULL    -- 0 once the approval's end has been dealt with
);
CREATE INDEX consents_open ON consents (is_open) WHERE is_open;

-- One row for each new password. Its key is a file of its own, so that deleting the file erases every copy of the row.
CREATE TABLE secrets (
    id TEXT PRIMARY KEY,
    account TEXT NOT NULL,
    recipient TEXT NOT NULL,    -- JSON
    summary TEXT NOT NULL,      -- JSON
    state TEXT NOT NULL,        -- expected, kept, offered, shown, replaced or expired
    sealed BLOB,
    expires REAL NOT NULL
);
CREATE INDEX secrets_account ON secrets (account);

-- One row for each person who is asked to decide, or to fetch a password.
CREATE TABLE invitations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,         -- approval or secret
    about TEXT NOT NULL,        -- the id of that approval or secret
    person TEXT NOT NULL,       -- JSON
    stage INTEGER NOT NULL,
    covers TEXT NOT NULL,       -- JSON: the changes that this person may decide on
    state TEXT NOT NULL,        -- open, used, settled, withdrawn, expired or undeliverable
    reminders INTEGER NOT NULL DEFAULT 0,
    remind_at REAL NOT NULL
);
CREATE INDEX invitations_about ON invitations (about);
CREATE INDEX invitations_open ON invitations (remind_at) WHERE state = 'open';

-- The SHA-256 of each mailed link. A reminder adds a link to the same invitation.
CREATE TABLE links (hash TEXT PRIMARY KEY, invitation INTEGER NOT NULL);
CREATE INDEX links_invitation ON links (invitation);

-- Mail that is still to be sent. It is written only when it leaves, so no link is stored.
CREATE TABLE outbox (
    invitation INTEGER PRIMARY KEY,
    address TEXT NOT NULL,
    due REAL NOT NULL,
    deferrals INTEGER NOT NULL DEFAULT 0,
    unconfirmed INTEGER NOT NULL DEFAULT 0  -- times it was handed to the server with no answer recorded
);

-- The last hour's mail, for the limit on each recipient.
CREATE TABLE mailed (address TEXT NOT NULL, at REAL NOT NULL);
CREATE INDEX mailed_address ON mailed (address, at);
