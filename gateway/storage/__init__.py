"""The gateway's private folder: its database, its idempotency records and its signed journals."""
