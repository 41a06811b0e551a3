-- Whether a person approved the fix. Those that nobody did count towards the hourly limit.
ALTER TABLE repairs ADD COLUMN approved INTEGER NOT NULL DEFAULT 0;
-- 1 until the fleet says that the fix is written on its case, or somebody has been alerted that it is not.
ALTER TABLE repairs ADD COLUMN unrecorded INTEGER NOT NULL DEFAULT 0;
-- 0 if this gateway never ran the fix, which then counts towards no limit.
ALTER TABLE repairs ADD COLUMN counted INTEGER NOT NULL DEFAULT 1;
CREATE INDEX repairs_unrecorded ON repairs (ended) WHERE unrecorded;
CREATE INDEX repairs_case ON repairs (case_number);

-- When each case was filed, by the desk's clock. A desk that is restored from a backup gives a number out twice.
CREATE TABLE cases (case_number TEXT PRIMARY KEY, filed REAL NOT NULL, seen REAL NOT NULL);

-- Single values, by name.
CREATE TABLE facts (name TEXT PRIMARY KEY, value);
