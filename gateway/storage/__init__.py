"""The gateway's private folder: its database, its signed journals, and their upkeep."""
